#pragma once

#include <string>
#include <vector>

#include "base/jwt.h"

namespace carbon::identity {

/// Fails unless it is one of JWT's algorithms with a public key.
Result<void> check_algorithm(std::string_view name);

/// The signing keys that an issuer publishes.
class PublicKeys {
 public:
  /// Fetches them from `jwks_uri`, or if that is empty from where the issuer's discovery document says. Only over
  /// HTTPS, except on this machine. Fails with unavailable.
  static Result<PublicKeys> fetch(const std::string& issuer_url, const std::string& jwks_uri);

  /// Whether one of them has signed the token with `algorithm`, which the caller has found acceptable.
  bool have_signed(const UnverifiedJwt& token, const std::string& algorithm) const;

 private:
  struct Key {
    std::string id;
    std::string type;       ///< RSA or EC
    std::string algorithm;  ///< empty if it names none
    std::string pem;
  };

  static Result<Key> parse_key(const json::Value& value);

  std::vector<Key> keys_;
};

}  // namespace carbon::identity
