#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/ids.h"
#include "base/result.h"

namespace carbon::identity {

/// A keyring as the database holds it.
struct SealedKeyring {
  Uuid id;           ///< random for each rotation; nil before the first start
  std::string text;  ///< encrypted with the master key
};

/// The secrets that Carbon works with. They derive from random root keys, of which each rotation of the master key adds
/// one. So the old master key, with an old copy of the database, opens nothing that is signed or sealed afterwards.
class Keyring {
 public:
  struct TokenKey {
    std::string key;
    std::int64_t until_ms;  ///< a token that expires later was not honestly signed with it
  };

  /// With one new root.
  Keyring();
  /// Nothing unless `master_key`, 32 bytes, is the one that sealed it.
  static std::optional<Keyring> open(const SealedKeyring& sealed, std::string_view master_key);
  SealedKeyring sealed_with(std::string_view master_key) const;
  /// With one more root. Tokens of the earlier ones count until `tokens_until_ms` at most.
  Keyring rotated(std::int64_t tokens_until_ms) const;

  /// Newest first, and that one signs.
  std::vector<TokenKey> token_keys() const;

  /// What is stored for a client secret. It is keyed, so a stolen database alone gives nothing to guess against.
  std::string hash_secret(SubjectId principal, std::string_view secret) const;

  /// The key of a tenant's `keyed-hash` masks.
  std::string mask_key(TenantId tenant) const;
  /// For secrets that Carbon has to read again. The result is ASCII.
  std::string seal(std::string_view secret) const;
  Result<std::string> unseal(std::string_view sealed) const;

 private:
  std::vector<TokenKey> roots_;  ///< newest first
};

/// Where a server's master keys, of 32 bytes each, come from. Every call may block.
class MasterKeys {
 public:
  virtual ~MasterKeys() = default;

  /// All that it has now; a new database gets the first.
  virtual Result<std::vector<std::string>> all() const = 0;
  /// The one to rotate to.
  virtual Result<std::string> next() = 0;
  /// Learns which key the database has.
  virtual Result<void> settle(const std::string& current) = 0;
};

/// 192 random bits, safe in forms, URLs and shells.
std::string generate_secret();

}  // namespace carbon::identity
