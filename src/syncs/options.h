#pragma once

#include "base/limits.h"

namespace carbon::syncs {

/// Settings, under these names.
struct Options {
  std::int64_t max_tenant_syncs = 16;
  std::size_t max_sync_batch_bytes = 256 * mib;
};

}  // namespace carbon::syncs
