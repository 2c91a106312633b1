#pragma once

#include "upkeep/open_table.h"

namespace carbon::upkeep {

struct Sizes {
  struct Snapshot {
    json::BigId snapshot_id;
    std::int64_t bytes = 0;
  };

  std::vector<Snapshot> sizes;
};

/// The bytes of the current snapshot's files, and of its nearest ancestors', as their manifests
/// have them. It is for tables whose writer, as DuckDB's extension does, leaves the total out of the summary.
Result<Sizes> measure_sizes(const OpenTable& opened, std::size_t max_snapshots);

}  // namespace carbon::upkeep
