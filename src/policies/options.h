#pragma once

#include <cstdint>

#include "base/limits.h"

namespace carbon::policies {

/// All are settings, under these names.
struct Options {
  std::int64_t projection_wait_seconds = 20;
  std::int64_t projection_keep_up_seconds = 0;
  std::int64_t projection_idle_seconds = 7LL * 24 * 3600;
  std::int64_t projection_retry_seconds = 10;
  std::size_t max_running_builds = 4;
  std::int64_t max_tenant_projection_bytes = 102'400 * mib;
};

}  // namespace carbon::policies
