#pragma once

#include <cstddef>
#include <cstdint>

namespace carbon::quality {

/// All are settings, under these names.
struct Options {
  std::int64_t check_delay_ms = 2000;
  std::int64_t check_retry_seconds = 300;
  std::size_t max_running_checks = 4;
};

}  // namespace carbon::quality
