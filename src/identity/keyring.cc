#include "identity/keyring.h"

#include "base/crypto.h"
#include "base/encoding.h"

namespace carbon::identity {
namespace {

constexpr const char* select_root = "SELECT sealed FROM keyring WHERE name = 'root'";

}  // namespace

Keyring::Keyring(std::string_view root_key)
    : token_key_(crypto::hmac_sha256(root_key, "tokens")),
      store_secret_(to_hex(crypto::hmac_sha256(root_key, "built-in store"))),
      hashing_key_(crypto::hmac_sha256(root_key, "client secrets")) {}

Result<Keyring> Keyring::open(database::Database& database, std::string_view master_key) {
  CARBON_ASSIGN(const auto transaction, database.begin_write());
  const database::Blob fresh{crypto::seal(master_key, crypto::random_bytes(32))};
  CARBON_TRY(transaction->run({"INSERT INTO keyring VALUES ('root', $1) ON CONFLICT DO NOTHING", {fresh}}));
  CARBON_ASSIGN(const database::Rows rows, transaction->run({select_root}));
  CARBON_TRY(transaction->commit());
  const auto root_key = crypto::unseal(master_key, rows[0][0].bytes());
  if (!root_key) return bad_request("The master key is not the one that this database was made with");
  return Keyring(*root_key);
}

Result<bool> Keyring::exists(database::Database& database) {
  CARBON_ASSIGN(const database::Rows rows, database.read({select_root}));
  return !rows.empty();
}

std::string Keyring::hash_secret(SubjectId principal, std::string_view secret) const {
  return to_hex(crypto::hmac_sha256(hashing_key_, principal.hex().append(secret)));
}

std::string generate_secret() { return to_hex(crypto::random_bytes(24)); }

}  // namespace carbon::identity
