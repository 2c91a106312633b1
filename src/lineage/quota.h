#pragma once

#include <set>

#include "lineage/edges.h"

/// Bounds on what OpenLineage reports can store. A tenant has ten times a principal's room, so that no one caller fills
/// it. Both functions are for the draft that stores the report.
namespace carbon::lineage {

/// What reports have written. All of it expires, so a limit for each day also bounds what is kept.
struct Written {
  std::int64_t events = 0;
  std::int64_t edges = 0;
  std::int64_t run_bytes = 0;
};

/// Counts it against the caller's and the tenant's day, which begins with the first report after the last has ended.
/// Fails with too_large, naming the limit.
Result<void> charge_day(catalog::Draft& draft, const identity::Caller& caller, const Written& more);

/// Makes room for the flows' new pairs of a table and a dataset outside. A caller at its limit forgets its oldest pair
/// for each new one. Pairs that still find no room are taken out of the flows, and their outside nodes are returned.
Result<std::set<std::string>> make_outside_room(catalog::Draft& draft, const identity::Caller& caller,
                                                std::vector<Flow>& flows);

}  // namespace carbon::lineage
