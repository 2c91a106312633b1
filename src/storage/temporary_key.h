#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "storage/object_store.h"

/// Temporary keys in Cloudflare R2's scheme: a JWT signed with a parent key's secret, minted with no network call.
namespace carbon::storage {

/// The long-lived key from which temporary ones are derived, and the bucket that they are for.
struct ParentKey {
  std::string access_key_id;
  std::string secret;
  std::string endpoint_host;  ///< its first label is the account
  std::string bucket;
};

/// What a temporary key opens.
struct KeyScope {
  std::vector<std::string> prefixes;  ///< without the bucket, each ending in `/`
  Access access = Access::read;
  std::string tenant;  ///< leave empty for R2, which refuses claims that it does not expect

  /// Whether a key, or every key with this prefix, lies inside.
  bool covers(std::string_view key) const;
};

/// Fails with bad_request without a prefix, or with one that does not end in `/`: either would open too much.
Result<StorageKey> mint_temporary_key(const ParentKey& parent, const KeyScope& scope, std::int64_t now_ms,
                                      std::int64_t lifetime_s);

struct TemporaryKey {
  StorageKey credentials;
  KeyScope scope;
};

/// The key that a session token belongs to, expired or not. Nothing unless it was minted from `parent`.
std::optional<TemporaryKey> read_session_token(const ParentKey& parent, std::string_view session_token);

}  // namespace carbon::storage
