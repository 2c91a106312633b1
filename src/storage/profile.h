#pragma once

#include <cstdint>
#include <string>

#include "base/enum_names.h"
#include "base/ids.h"
#include "base/json.h"
#include "storage/object_store.h"

namespace carbon::storage {

enum class ProfileType : std::uint8_t { s3, r2 };
inline constexpr EnumNames<ProfileType, 2> profile_types{{"s3", "r2"}};
constexpr const auto& names_of(ProfileType) { return profile_types; }

/// The name under which tenants get the built-in store. No profile has it.
inline constexpr std::string_view builtin_name = "builtin";

/// A bucket outside Carbon, and the long-lived key from which keys to it are derived.
struct Profile {
  std::string name;
  ProfileType type = ProfileType::s3;
  StoreAddress address;  ///< without an endpoint, AWS's own
  json::Text role_arn;
  json::Text sts_endpoint;        ///< if it is not the store's
  bool machine_identity = false;  ///< use the machine's AWS credentials, not a key
  json::Text access_key_id;
  json::Text tenant;  ///< the name of the only one that may use it; empty if it is shared

  std::string sealed_secret;
  Uuid version;  ///< random for each change

  static json::About about() {
    return {.name = "Storage",
            .flat = "address",
            .omitted = "sealed_secret version",
            .notes = {{"endpoint", "Null for AWS"},
                      {"sts_endpoint", "If it is not the store's"},
                      {"machine_identity", "Use the server's own AWS credentials"},
                      {"tenant", "The name of the only tenant that may use it"}}};
  }
};

/// Fills in the defaults of its type, and fails with the reason if it could not work.
Result<Profile> completed(Profile profile);

/// The host and port of an endpoint.
std::string_view host_of(std::string_view endpoint);

}  // namespace carbon::storage
