#include "identity/login_limit.h"

#include "base/crypto.h"
#include "base/result.h"

namespace carbon::identity {
namespace {

/// Of one size, so that long ids cannot push other pairs out of memory.
std::string key_of(std::string_view address, std::string_view client_id) {
  return crypto::sha256(fmt::format("{} {}", address, client_id));
}

}  // namespace

std::int64_t LoginLimit::wait_s(std::string_view address, std::string_view client_id, std::int64_t now_ms) {
  const auto window = windows_.find(key_of(address, client_id));
  if (!window || window->failures < failures_per_minute_ || window->end_ms <= now_ms) return 0;
  return (window->end_ms - now_ms + 999) / 1000;
}

void LoginLimit::count_failure(std::string_view address, std::string_view client_id, std::int64_t now_ms) {
  const std::string key = key_of(address, client_id);
  const std::scoped_lock lock(counting_);
  const auto known = windows_.find(key);
  Window window = known && known->end_ms > now_ms ? *known : Window{now_ms + 60'000, 0};
  ++window.failures;
  windows_.put(key, std::make_shared<const Window>(window), 0);
}

}  // namespace carbon::identity
