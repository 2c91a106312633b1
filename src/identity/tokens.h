#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"
#include "base/limits.h"
#include "base/lru_cache.h"
#include "identity/caller.h"
#include "identity/keyrings.h"

namespace carbon::identity {

json::Object to_json(const Claims& claims);
/// Only for what to_json() wrote.
Claims claims_in(const json::Object& fields);

/// The id of the session that starts with a token whose content is `text`. It gives nothing of the token away.
Uuid session_id_of(std::string_view text);

/// Signs and reads Carbon's own bearer tokens, which are JWTs. They carry no rights. Safe to share between threads.
class Tokens {
 public:
  explicit Tokens(Keyrings& keyrings) : keyrings_(keyrings) {}

  Result<std::string> sign(const Claims& claims, const SealedKeyring& keyring);
  /// The claims, if Carbon signed them; else unauthenticated. The caller checks their expiry, and that the principal
  /// is still what they say.
  Result<Claims> read(std::string_view token, const SealedKeyring& keyring, Blocking blocking);

 private:
  struct Verified {
    Claims claims;
    Uuid keyring;
  };

  Keyrings& keyrings_;
  LruCache<Verified> verified_{8 * mib};
};

}  // namespace carbon::identity
