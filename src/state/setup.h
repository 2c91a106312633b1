#pragma once

#include <optional>
#include <string>

#include "access/role_template.h"
#include "base/persistent_map.h"
#include "identity/external_tokens.h"
#include "identity/keyring.h"
#include "storage/profile.h"

namespace carbon::catalog {

struct PlatformSettings {
  /// For a tenant that is made without them; each empty until it is set.
  json::Text default_env;
  json::Text default_storage;
  json::Text default_engine;
  std::int64_t access_event_seconds = 90LL * 24 * 3600;
  /// Set by a restore, since storage may be ahead of the catalog. Nothing is deleted or sent meanwhile.
  bool paused = false;

  static json::About about() {
    return {.name = "PlatformSettings",
            .defaults = "*",
            .notes = {{"access_event_seconds", "How long access events are kept"},
                      {"paused", "While true, as after a restore, Carbon deletes no file"}}};
  }
};

using ProfilePtr = std::shared_ptr<const storage::Profile>;

/// One part of the Setup, as it is stored.
struct Document {
  std::string kind;
  std::string name;
  std::optional<std::string> json;  ///< nothing to remove it

  static Document of(const PlatformSettings& settings);
  static Document of(const identity::SealedKeyring& keyring);
  static Document of(const access::RoleTemplate& roles);
  static Document of(const storage::Profile& profile);
  static Document of(const identity::Issuer& issuer);

  Document removed() const { return {kind, name, std::nullopt}; }
};

/// What operators have set up for the whole server.
struct Setup {
  PlatformSettings settings;
  identity::SealedKeyring keyring;
  access::RoleTemplate role_template = access::built_in_template();
  PersistentMap<std::string, ProfilePtr> profiles;
  identity::Issuers issuers;

  /// Null if there is none.
  ProfilePtr profile(std::string_view name) const;
  /// That of a profile or of the built-in store; null if there is none. It lives as long as this Setup.
  const storage::StoreAddress* address_of(std::string_view storage) const;

  /// Throws if the document is damaged. Kinds and fields that only a later Carbon knows are passed over.
  void apply(const Document& document);
};

}  // namespace carbon::catalog
