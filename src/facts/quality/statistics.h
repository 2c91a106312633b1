#pragma once

#include "facts/quality/rule.h"
#include "facts/quality/subject.h"
#include "planning/manifests.h"

namespace carbon::facts {

/// The check's count, if the current snapshot's manifests settle it exactly.
Result<std::optional<std::int64_t>> count_by_statistics(const Rule& rule, const Subject& subject,
                                                        iceberg::Manifests& manifests);

}  // namespace carbon::facts
