#pragma once

#include "planning/manifests.h"
#include "quality/rule.h"
#include "quality/subject.h"

namespace carbon::quality {

/// The check's count, if the current snapshot's manifests settle it exactly.
Result<std::optional<std::int64_t>> count_by_statistics(const Rule& rule, const Subject& subject,
                                                        iceberg::Manifests& manifests);

}  // namespace carbon::quality
