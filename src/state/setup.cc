#include "state/setup.h"

#include "storage/builtin_store.h"

namespace carbon::catalog {
namespace {

constexpr const char* settings_kind = "settings";
constexpr const char* keyring_kind = "keyring";
constexpr const char* template_kind = "role-template";
constexpr const char* profile_kind = "storage";
constexpr const char* issuer_kind = "issuer";

}  // namespace

json::Object to_json(const PlatformSettings& settings) {
  return {{"default_env", json::unless_empty(settings.default_env)},
          {"default_storage", json::unless_empty(settings.default_storage)},
          {"default_engine", json::unless_empty(settings.default_engine)},
          {"access_event_seconds", settings.access_event_seconds},
          {"paused", settings.paused}};
}

Result<PlatformSettings> parse_platform_settings(const json::Fields& fields, PlatformSettings base) {
  CARBON_TRY(fields.update({{"default_env", &base.default_env},
                            {"default_storage", &base.default_storage},
                            {"default_engine", &base.default_engine}}));
  CARBON_ASSIGN(base.access_event_seconds, fields.value_or("access_event_seconds", base.access_event_seconds));
  CARBON_ASSIGN(base.paused, fields.value_or("paused", base.paused));
  return base;
}

Document Document::of(const PlatformSettings& settings) {
  return {settings_kind, "", json::serialize(to_json(settings))};
}

Document Document::of(const identity::SealedKeyring& keyring) {
  return {keyring_kind, "", json::serialize(json::Object{{"version", keyring.id.hex()}, {"sealed", keyring.text}})};
}

Document Document::of(const access::RoleTemplate& roles) {
  return {template_kind, "", json::serialize(access::beyond_built_in(roles))};
}

Document Document::of(const storage::Profile& profile) {
  json::Object fields = to_json(profile);
  fields.insert({{"version", profile.version.hex()}, {"sealed", profile.sealed_secret}});
  return {profile_kind, profile.name, json::serialize(fields)};
}

Document Document::of(const identity::Issuer& issuer) {
  json::Object fields = to_json(issuer);
  fields["version"] = issuer.version.hex();
  return {issuer_kind, issuer.name, json::serialize(fields)};
}

ProfilePtr Setup::profile(std::string_view name) const {
  const ProfilePtr* found = profiles.find(name);
  return found != nullptr ? *found : nullptr;
}

const storage::StoreAddress* Setup::address_of(std::string_view storage) const {
  if (storage == storage::builtin_name) return &storage::BuiltinStore::fixed_address();
  const ProfilePtr* found = profiles.find(storage);
  return found != nullptr ? &(*found)->address : nullptr;
}

void Setup::apply(const Document& document) {
  const std::string& kind = document.kind;
  if (!document.json) {
    if (kind == profile_kind) profiles.erase(document.name);
    if (kind == issuer_kind) issuers.erase(document.name);
    return;
  }
  const json::Value value = json::parse_stored(*document.json).value();
  const json::Fields fields = json::Fields::of(value, kind).value();
  const auto version = [&] { return Uuid::parse(value.at("version").as_string()).value(); };
  const auto sealed = [&] { return std::string(value.at("sealed").as_string()); };
  if (kind == settings_kind) {
    settings = parse_platform_settings(fields).value();
  } else if (kind == keyring_kind) {
    keyring = {version(), sealed()};
  } else if (kind == template_kind) {
    role_template = access::parse_role_template(fields).value();
  } else if (kind == profile_kind) {
    const storage::Profile stored{.sealed_secret = sealed(), .version = version()};
    profiles.set(document.name,
                 std::make_shared<const storage::Profile>(storage::parse_profile(fields, stored).value()));
  } else if (kind == issuer_kind) {
    issuers[document.name] =
        std::make_shared<const identity::Issuer>(identity::parse_issuer(fields, {.version = version()}).value());
  }
}

}  // namespace carbon::catalog
