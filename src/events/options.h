#pragma once

#include <cstdint>

namespace carbon::events {

/// All are settings, under these names.
struct Options {
  std::int64_t webhook_timeout_seconds = 10;
  std::int64_t webhook_backoff_seconds = 300;
};

}  // namespace carbon::events
