#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "base/json.h"

namespace carbon {

std::string sign_hs256(const json::Object& claims, std::string_view key);

/// The claims, if `token` is an HS256 JWT signed with `key`. The caller checks the claims, `exp` included.
std::optional<json::Object> verify_hs256(std::string_view token, std::string_view key);

/// Whether the token starts as those of sign_hs256() do.
bool has_hs256_header(std::string_view token);

/// The parts of a JWT. Nothing in it can be believed until its signature has been checked.
struct UnverifiedJwt {
  json::Value header;  ///< an object
  json::Value claims;  ///< an object
  std::string signed_text;
  std::string signature;
};

std::optional<UnverifiedJwt> decode_jwt(std::string_view token);

}  // namespace carbon
