#include "identity/tokens.h"

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/jwt.h"

namespace carbon::identity {
namespace {

/// The most that `token_seconds` can be set to.
constexpr std::int64_t longest_token_seconds = 7LL * 24 * 3600;

json::Object to_json(const Identity& who) {
  json::Object out{{"sub", who.id.hex()}, {"tenant", who.home.hex()}, {"generation", who.generation}};
  if (const External* external = who.external.get()) {
    out["external"] = json::Object{{"name", external->name},
                                   {"groups", json::to_array(external->groups)},
                                   {"tenants", json::to_array(external->tenants)},
                                   {"roles", json::to_array(external->roles)},
                                   {"issuer_version", external->issuer_version.hex()},
                                   {"session_end_ms", external->session_end_ms}};
  }
  return out;
}

// These read only what Carbon has signed, so anything else is a fault of its own, and throws.

Identity identity_in(const json::Object& fields) {
  Identity who{.home = TenantId::parse(fields.at("tenant").as_string()).value(),
               .id = SubjectId::parse(fields.at("sub").as_string()).value(),
               .generation = fields.at("generation").as_int64()};
  if (const json::Value* external = fields.if_contains("external")) {
    const json::Fields said = json::Fields::of(*external, "a token").value();
    const auto strings = [&](std::string_view key) { return said.required<std::vector<std::string>>(key).value(); };
    who.external = std::make_shared<const External>(
        said.required<std::string>("name").value(), strings("groups"), strings("tenants"), strings("roles"),
        Uuid::parse(external->at("issuer_version").as_string()).value(), external->at("session_end_ms").as_int64());
  }
  return who;
}

Uuid id_in(const json::Value& text) { return Uuid::parse(text.as_string()).value(); }

/// A token that names no session is the first of one.
Session session_in(const json::Object& fields) {
  if (const json::Value* id = fields.if_contains("sid")) return {id_in(*id), fields.at("token_seconds").as_int64()};
  if (const json::Value* id = fields.if_contains("jti")) return {id_in(*id), longest_token_seconds};
  return {};
}

}  // namespace

Claims claims_in(const json::Object& fields) {
  Claims claims{
      .who = identity_in(fields), .expires_ms = fields.at("exp").as_int64() * 1000, .session = session_in(fields)};
  if (const json::Value* person = fields.if_contains("acting_for")) {
    Mandate mandate{identity_in(person->as_object()), std::string(person->at("name").as_string()),
                    TenantId::parse(person->at("in").as_string()).value(), person->as_object().contains("preview")};
    if (const json::Value* sources = person->as_object().if_contains("source_sessions")) {
      for (const json::Value& id : sources->as_array()) mandate.source_sessions.push_back(id_in(id));
    }
    claims.mandate = std::make_shared<const Mandate>(std::move(mandate));
  }
  return claims;
}

json::Object to_json(const Claims& claims) {
  json::Object fields = to_json(claims.who);
  fields["exp"] = claims.expires_ms / 1000;
  if (const Session& session = claims.session; !session.id.is_nil()) {
    fields.insert({{"sid", session.id.hex()}, {"token_seconds", session.token_seconds}});
  }
  if (claims.mandate) {
    json::Object person = to_json(claims.mandate->person);
    person.insert({{"name", claims.mandate->name}, {"in", claims.mandate->tenant.hex()}});
    if (claims.mandate->is_preview) person["preview"] = true;
    json::Array& sources = person["source_sessions"].emplace_array();
    for (const Uuid id : claims.mandate->source_sessions) sources.emplace_back(id.hex());
    fields["acting_for"] = std::move(person);
  }
  return fields;
}

Uuid session_id_of(std::string_view text) {
  return Uuid::parse(to_hex(crypto::sha256(text).substr(0, sizeof(Uuid)))).value();
}

Result<std::string> Tokens::sign(const Claims& claims, const SealedKeyring& keyring) {
  json::Object fields = to_json(claims);
  fields.insert({{"iss", "carbon"}, {"jti", Uuid::random().hex()}});
  CARBON_ASSIGN(const KeyringPtr keys, keyrings_.open(keyring, Blocking::allowed));
  return sign_hs256(fields, keys->token_keys().front().key);
}

Result<Claims> Tokens::read(std::string_view token, const SealedKeyring& keyring, Blocking blocking) {
  if (const auto known = verified_.find(token); known && known->keyring == keyring.id) return known->claims;
  CARBON_ASSIGN(const KeyringPtr keys, keyrings_.open(keyring, blocking));
  for (const auto& [key, until_ms] : keys->token_keys()) {
    const std::optional<json::Object> fields = verify_hs256(token, key);
    if (!fields) continue;
    Claims claims = claims_in(*fields);
    if (claims.expires_ms > until_ms) return unauthenticated("The token was ended by a rotation of the master key");
    verified_.put(token, std::make_shared<const Verified>(claims, keyring.id), token.size());
    return claims;
  }
  return unauthenticated("The token is not one that this server issued");
}

}  // namespace carbon::identity
