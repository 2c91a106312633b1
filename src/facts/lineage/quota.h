#pragma once

#include "facts/lineage/edges.h"

/// Bounds on what OpenLineage reports can store. A tenant has ten times a principal's room, so that no one caller fills
/// it. Both functions are for the draft that stores the report, and fail with too_large, naming the limit.
namespace carbon::facts {

/// What reports have written. All of it expires, so a limit for each day also bounds what is kept.
struct Written {
  std::int64_t events = 0;
  std::int64_t edges = 0;
  std::int64_t run_bytes = 0;
};

/// Counts it against the caller's and the tenant's day, which begins with the first report after the last has ended.
Result<void> charge_day(catalog::Draft& draft, const identity::Caller& caller, const Written& more);

/// Whether there is room for those of the flows' edges that have an end outside the catalog and are new.
Result<void> require_outside_room(catalog::Draft& draft, const identity::Caller& caller, std::span<const Flow> flows);

}  // namespace carbon::facts
