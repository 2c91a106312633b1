#include "storage/temporary_key.h"

#include <algorithm>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/jwt.h"

namespace carbon::storage {
namespace {

constexpr std::string_view token_tag = "jwt/";
constexpr std::string_view read_scope = "object-read-only";
constexpr std::string_view write_scope = "object-read-write";

StorageKey credentials_of(const ParentKey& parent, std::string_view jwt, std::int64_t expires_at_s) {
  return {.access_key_id = parent.access_key_id,
          .secret_access_key = to_hex(crypto::sha256(jwt)),
          .session_token = to_base64(std::string(token_tag).append(jwt)),
          .expires_at_ms = expires_at_s * 1000};
}

Result<TemporaryKey> read_claims(const ParentKey& parent, std::string_view jwt, const json::Value& value) {
  CARBON_ASSIGN(const auto claims, json::Fields::of(value, "a session token"));
  if (claims.required<std::string>("iss").value_or("") != parent.access_key_id ||
      claims.required<std::string>("aud").value_or("") != parent.endpoint_host ||
      claims.required<std::string>("bucket").value_or("") != parent.bucket) {
    return bad_request("The token is for another store");
  }
  KeyScope scope;
  CARBON_ASSIGN(const auto paths, claims.object("paths"));
  CARBON_ASSIGN(scope.prefixes, paths.required<std::vector<std::string>>("prefixPaths"));
  CARBON_ASSIGN(scope.tenant, claims.value_or<std::string>("tenant"));
  scope.access = claims.required<std::string>("scope").value_or("") == write_scope ? Access::write : Access::read;
  CARBON_ASSIGN(const auto expires_at_s, claims.required<std::int64_t>("exp"));
  return TemporaryKey{.credentials = credentials_of(parent, jwt, expires_at_s), .scope = std::move(scope)};
}

}  // namespace

bool KeyScope::covers(std::string_view key) const {
  return std::ranges::any_of(prefixes, [&](const std::string& prefix) { return key.starts_with(prefix); });
}

Result<StorageKey> mint_temporary_key(const ParentKey& parent, const KeyScope& scope, std::int64_t now_ms,
                                      std::int64_t lifetime_s) {
  if (scope.prefixes.empty()) return bad_request("A storage key needs at least one location");
  for (const std::string& prefix : scope.prefixes) {
    if (!prefix.ends_with('/')) return bad_request("The prefix \"{}\" of a storage key must end in a slash", prefix);
  }
  const std::int64_t now_s = now_ms / 1000;
  json::Object claims{
      {"iss", parent.access_key_id},
      {"sub", parent.endpoint_host.substr(0, parent.endpoint_host.find('.'))},
      {"aud", parent.endpoint_host},
      {"iat", now_s},
      {"exp", now_s + lifetime_s},
      {"bucket", parent.bucket},
      {"scope", scope.access == Access::write ? write_scope : read_scope},
      {"paths", json::Object{{"prefixPaths", json::to_array(scope.prefixes)}, {"objectPaths", json::Array()}}}};
  if (!scope.tenant.empty()) claims["tenant"] = scope.tenant;
  return credentials_of(parent, sign_hs256(claims, parent.secret), now_s + lifetime_s);
}

std::optional<TemporaryKey> read_session_token(const ParentKey& parent, std::string_view session_token) {
  const std::optional<std::string> tagged = from_base64(session_token);
  if (!tagged || !tagged->starts_with(token_tag)) return std::nullopt;
  const std::string_view jwt = std::string_view(*tagged).substr(token_tag.size());
  std::optional<json::Object> claims = verify_hs256(jwt, parent.secret);
  if (!claims) return std::nullopt;
  Result<TemporaryKey> key = read_claims(parent, jwt, *std::move(claims));
  if (!key) return std::nullopt;
  return *std::move(key);
}

}  // namespace carbon::storage
