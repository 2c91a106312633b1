#include "base/jwt.h"

#include <jwt-cpp/base.h>

#include "base/crypto.h"
#include "base/text.h"

namespace carbon {
namespace {

using Alphabet = jwt::alphabet::base64url;

std::string encode(const std::string& bytes) { return jwt::base::trim<Alphabet>(jwt::base::encode<Alphabet>(bytes)); }

/// Throws if it is not base64.
std::string decode(std::string_view text) {
  return jwt::base::decode<Alphabet>(jwt::base::pad<Alphabet>(std::string(text)));
}

const std::string& hs256_start() {
  static const std::string start = encode(R"({"alg":"HS256","typ":"JWT"})") + '.';
  return start;
}

}  // namespace

std::string sign_hs256(const json::Object& claims, std::string_view key) {
  const std::string content = hs256_start() + encode(json::serialize(claims));
  return content + '.' + encode(crypto::hmac_sha256(key, content));
}

std::optional<json::Object> verify_hs256(std::string_view token, std::string_view key) {
  const std::size_t first_dot = token.find('.');
  const std::size_t last_dot = token.rfind('.');
  if (first_dot == last_dot) return std::nullopt;
  // The signature comes first, so nothing from a stranger is ever decoded, and the header's algorithm has no say.
  const std::string signature = encode(crypto::hmac_sha256(key, token.substr(0, last_dot)));
  if (!crypto::equal_secrets(signature, token.substr(last_dot + 1))) return std::nullopt;
  return decode_jwt(token).transform([](const UnverifiedJwt& jwt) { return jwt.claims.get_object(); });
}

bool has_hs256_header(std::string_view token) { return token.starts_with(hs256_start()); }

std::optional<UnverifiedJwt> decode_jwt(std::string_view token) {
  constexpr std::size_t max_depth = 32;
  const std::vector<std::string_view> parts = split(token, '.');
  if (parts.size() != 3) return std::nullopt;
  try {
    Result<json::Value> header = json::parse(decode(parts[0]), max_depth);
    Result<json::Value> claims = json::parse(decode(parts[1]), max_depth);
    if (!header || !claims || !header->is_object() || !claims->is_object()) return std::nullopt;
    return UnverifiedJwt{*std::move(header), *std::move(claims), std::string(token.substr(0, token.rfind('.'))),
                         decode(parts[2])};
  } catch (const std::runtime_error&) {
    return std::nullopt;
  }
}

}  // namespace carbon
