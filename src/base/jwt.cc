#include "base/jwt.h"

#include <jwt-cpp/base.h>

#include "base/crypto.h"

namespace carbon {
namespace {

using Alphabet = jwt::alphabet::base64url;

std::string encode(const std::string& bytes) { return jwt::base::trim<Alphabet>(jwt::base::encode<Alphabet>(bytes)); }

}  // namespace

std::string sign_hs256(const json::Object& claims, std::string_view key) {
  const std::string content = encode(R"({"alg":"HS256","typ":"JWT"})") + '.' + encode(json::serialize(claims));
  return content + '.' + encode(crypto::hmac_sha256(key, content));
}

std::optional<json::Object> verify_hs256(std::string_view token, std::string_view key) {
  const std::size_t first_dot = token.find('.');
  const std::size_t last_dot = token.rfind('.');
  if (first_dot == last_dot) return std::nullopt;
  // The signature comes first, so nothing from a stranger is ever decoded, and the header's algorithm has no say.
  const std::string signature = encode(crypto::hmac_sha256(key, token.substr(0, last_dot)));
  if (!crypto::equal_secrets(signature, token.substr(last_dot + 1))) return std::nullopt;
  try {
    const std::string payload(token.substr(first_dot + 1, last_dot - first_dot - 1));
    const auto claims = json::parse_stored(jwt::base::decode<Alphabet>(jwt::base::pad<Alphabet>(payload)));
    if (!claims || !claims->is_object()) return std::nullopt;
    return claims->get_object();
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace carbon
