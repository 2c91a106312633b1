#pragma once

#include <string>
#include <string_view>

#include "database/database.h"

namespace carbon::identity {

/// The secrets that Carbon works with. All derive from one root key, which the database holds encrypted with the master
/// key; so changing the master key means rewriting one row.
class Keyring {
 public:
  /// Makes the root key on first use. Fails if `master_key`, 32 bytes, is not the database's.
  static Result<Keyring> open(database::Database& database, std::string_view master_key);
  /// Whether the database already has a master key.
  static Result<bool> exists(database::Database& database);

  const std::string& token_key() const { return token_key_; }
  /// The parent secret of the built-in store's keys.
  const std::string& store_secret() const { return store_secret_; }

  /// What is stored for a client secret. It is keyed, so a stolen database alone gives nothing to guess against.
  std::string hash_secret(SubjectId principal, std::string_view secret) const;

 private:
  explicit Keyring(std::string_view root_key);

  std::string token_key_;
  std::string store_secret_;
  std::string hashing_key_;
};

/// 192 random bits, safe in forms, URLs and shells.
std::string generate_secret();

}  // namespace carbon::identity
