#pragma once

#include "sql/junction.h"
#include "upkeep/site.h"

namespace carbon::upkeep {

/// Looks once at each table that an earlier release may have written with DuckDB's Iceberg extension, and repairs it if
/// it has faults. A sound table leaves no trace. Gives whether any is left for later: one that is in the trash, that
/// another replica stores, or whose repair failed. Several replicas may do this at once, as a repair is one commit.
Result<bool> repair_upgraded_tables(catalog::Catalog& catalog, sql::Junction& junction, const Guard& still_wanted);

}  // namespace carbon::upkeep
