#pragma once

#include "base/limits.h"

namespace carbon::loading {

/// Settings, under these names.
struct Options {
  std::int64_t max_tenant_upload_bytes = 8192 * mib;
  std::int64_t upload_seconds = 4LL * 3600;
};

}  // namespace carbon::loading
