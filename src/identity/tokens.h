#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/limits.h"
#include "base/lru_cache.h"
#include "identity/caller.h"

namespace carbon::identity {

/// Signs and reads bearer tokens, which are JWTs. They carry no rights. Safe to share between threads.
class Tokens {
 public:
  explicit Tokens(std::string key) : key_(std::move(key)) {}

  std::string sign(const Claims& claims) const;
  /// The claims, if Carbon signed them. The caller checks their expiry, and that the principal is still what they say.
  std::optional<Claims> read(std::string_view token);

 private:
  std::string key_;
  LruCache<Claims> verified_{8 * mib};
};

}  // namespace carbon::identity
