#pragma once

#include <mutex>
#include <string_view>

#include "base/limits.h"
#include "base/lru_cache.h"

namespace carbon::identity {

/// Bounds how fast secrets can be guessed. It counts for each pair of address and client id, so that a stranger cannot
/// lock out a client who is elsewhere. Safe to share between threads.
class LoginLimit {
 public:
  explicit LoginLimit(std::int64_t failures_per_minute) : failures_per_minute_(failures_per_minute) {}

  /// Seconds until the pair may try again; 0 if it may now.
  std::int64_t wait_s(std::string_view address, std::string_view client_id, std::int64_t now_ms);
  void count_failure(std::string_view address, std::string_view client_id, std::int64_t now_ms);

 private:
  struct Window {
    std::int64_t end_ms;
    std::int64_t failures;
  };

  const std::int64_t failures_per_minute_;
  std::mutex counting_;
  LruCache<Window> windows_{16 * mib};
};

}  // namespace carbon::identity
