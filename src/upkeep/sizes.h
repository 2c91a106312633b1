#pragma once

#include "upkeep/open_table.h"

namespace carbon::upkeep {

/// `{"sizes": [...]}`: the bytes of the current snapshot's files, and of its nearest ancestors', as their manifests
/// have them. It is for tables whose writer, as DuckDB's extension does, leaves the total out of the summary.
Result<json::Object> measure_sizes(const OpenTable& opened, std::size_t max_snapshots);

}  // namespace carbon::upkeep
