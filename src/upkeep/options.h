#pragma once

#include <cstddef>
#include <cstdint>

namespace carbon::upkeep {

/// All are settings, under these names.
struct Options {
  std::size_t max_running_upkeep = 2;
  std::int64_t min_orphan_age_seconds = 24LL * 3600;
  std::int64_t compaction_quiet_seconds = 15;
};

}  // namespace carbon::upkeep
