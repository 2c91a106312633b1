#pragma once

#include "auth/catalog.h"
#include "upkeep/options.h"

namespace carbon::upkeep {

/// A tenant with policies has one job of this kind, which queues a run for each table whose policy calls for one.
inline constexpr const char* schedule_kind = "schedule";

/// `options` must outlive the job.
void add_schedule(catalog::Catalog& catalog, const Options& options);

}  // namespace carbon::upkeep
