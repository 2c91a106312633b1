#pragma once

#include <cstdint>

namespace carbon::iceberg {

/// What a plan took, for the metrics.
struct Tally {
  std::int64_t manifests_pruned = 0;
  std::int64_t manifests_cached = 0;
  std::int64_t manifests_read = 0;
  std::int64_t data_files = 0;
};

}  // namespace carbon::iceberg
