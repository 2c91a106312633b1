#pragma once

#include <map>
#include <mutex>

#include "base/blocking.h"
#include "base/limits.h"
#include "base/lru_cache.h"
#include "identity/issuer.h"
#include "identity/public_keys.h"

namespace carbon::identity {

using Issuers = std::map<std::string, IssuerPtr, std::less<>>;  ///< by name

/// Reads the tokens of identity providers, and follows their keys. Safe to share between threads.
class ExternalTokens {
 public:
  explicit ExternalTokens(const Clock& clock) : clock_(clock) {}

  /// The claims, if one of `issuers` has signed the token for Carbon; else unauthenticated. The caller checks their
  /// expiry. Fails with unavailable if the issuer's keys cannot be had.
  Result<Claims> read(std::string_view token, const Issuers& issuers, Blocking blocking);

 private:
  using KeysPtr = std::shared_ptr<const PublicKeys>;
  class Provider;

  struct Verified {
    Claims claims;
    std::shared_ptr<Provider> provider;
    KeysPtr keys;
  };

  std::shared_ptr<Provider> provider_of(const IssuerPtr& issuer);

  const Clock& clock_;
  std::mutex mutex_;
  std::map<std::string, std::shared_ptr<Provider>> providers_;  ///< by name
  LruCache<Verified> verified_{16 * mib};
};

}  // namespace carbon::identity
