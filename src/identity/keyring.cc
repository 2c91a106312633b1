#include "identity/keyring.h"

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/json.h"

namespace carbon::identity {
namespace {

Keyring::TokenKey new_root() { return {crypto::random_bytes(32), INT64_MAX}; }

std::string sealing_key(const Keyring::TokenKey& root) { return crypto::hmac_sha256(root.key, "stored secrets"); }

}  // namespace

Keyring::Keyring() : roots_{new_root()} {}

std::optional<Keyring> Keyring::open(const SealedKeyring& sealed, std::string_view master_key) {
  const std::optional<std::string> text = crypto::unseal(master_key, from_base64(sealed.text).value_or(""));
  if (!text) return std::nullopt;
  Keyring keyring;
  keyring.roots_.clear();
  const json::Value roots = json::parse_stored(*text).value();
  for (const json::Value& root : roots.as_array()) {
    keyring.roots_.push_back({from_hex(root.at("key").as_string()).value(), root.at("until_ms").as_int64()});
  }
  return keyring;
}

SealedKeyring Keyring::sealed_with(std::string_view master_key) const {
  json::Array roots;
  for (const auto& [key, until_ms] : roots_)
    roots.emplace_back(json::Object{{"key", to_hex(key)}, {"until_ms", until_ms}});
  return {Uuid::random(), to_base64(crypto::seal(master_key, json::serialize(roots)))};
}

Keyring Keyring::rotated(std::int64_t tokens_until_ms) const {
  Keyring next;
  for (const auto& [key, until_ms] : roots_) next.roots_.push_back({key, std::min(until_ms, tokens_until_ms)});
  return next;
}

std::vector<Keyring::TokenKey> Keyring::token_keys() const {
  std::vector<TokenKey> keys = roots_;
  for (TokenKey& each : keys) each.key = crypto::hmac_sha256(each.key, "tokens");
  return keys;
}

std::string Keyring::hash_secret(SubjectId principal, std::string_view secret) const {
  // By the first root for good, since a hash cannot be made again without its secret.
  const std::string key = crypto::hmac_sha256(roots_.back().key, "client secrets");
  return to_hex(crypto::hmac_sha256(key, principal.hex().append(secret)));
}

std::string Keyring::mask_key(TenantId tenant) const {
  // By the first root too, since people keep the digests and join on them.
  return crypto::hmac_sha256(crypto::hmac_sha256(roots_.back().key, "masks"), tenant.hex());
}

std::string Keyring::seal(std::string_view secret) const {
  return to_base64(crypto::seal(sealing_key(roots_.front()), secret));
}

Result<std::string> Keyring::unseal(std::string_view sealed) const {
  const std::string bytes = from_base64(sealed).value_or("");
  for (const TokenKey& root : roots_) {
    if (std::optional<std::string> secret = crypto::unseal(sealing_key(root), bytes)) return *std::move(secret);
  }
  return internal_error("A stored secret is damaged, or belongs to another database");
}

std::string generate_secret() { return to_hex(crypto::random_bytes(24)); }

}  // namespace carbon::identity
