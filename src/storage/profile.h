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

/// The name under which tenants get the built-in store. No profile has it.
inline constexpr std::string_view builtin_name = "builtin";

/// A bucket outside Carbon, and the long-lived key from which keys to it are derived.
struct Profile {
  std::string name;
  ProfileType type = ProfileType::s3;
  StoreAddress address;  ///< without an endpoint, AWS's own
  std::string role_arn;
  std::string sts_endpoint;       ///< if it is not the store's
  bool machine_identity = false;  ///< use the machine's AWS credentials, not a key
  std::string access_key_id;
  std::string tenant;  ///< the name of the only one that may use it; empty if it is shared

  std::string sealed_secret;
  Uuid version;  ///< random for each change
};

/// All but the secret and the version.
json::Object to_json(const Profile& profile);
/// Reads what to_json() writes. What is absent stays as in `base`.
Result<Profile> parse_profile(const json::Fields& fields, Profile base = {});
/// Fills in the defaults of its type, and fails with the reason if it could not work.
Result<Profile> completed(Profile profile);

/// The host and port of an endpoint.
std::string_view host_of(std::string_view endpoint);

}  // namespace carbon::storage
