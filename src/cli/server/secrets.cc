#include "cli/server/secrets.h"

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/environment.h"
#include "base/text.h"
#include "catalog/tenants.h"
#include "cli/data_folder.h"
#include "cli/places.h"

namespace carbon::cli {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t master_key_bytes = 32;
constexpr std::size_t min_secret_characters = 16;
constexpr std::string_view first_tenant = "default";

/// The file is written before the database learns of the secret, so a crash in between loses nothing.
Result<std::string> read_or_generate(const fs::path& file, const std::string& fresh) {
  Result<std::string> secret = read_secret(file);
  if (!failed_with(secret, ErrorKind::not_found)) return secret;
  CARBON_TRY(write_private_file(file, fresh + '\n'));
  return fresh;
}

Result<void> set_admin_secret(catalog::Catalog& catalog, std::string_view secret, std::string_view origin) {
  if (secret.size() < min_secret_characters) {
    return bad_request("{} must have {} characters or more", origin, min_secret_characters);
  }
  return catalog::set_up_platform(catalog, secret, first_tenant);
}

}  // namespace

Result<identity::Keyring> open_keyring(database::Database& database, const fs::path& data_dir) {
  const fs::path file = data_dir / "master-key";
  std::string origin = "CARBON_MASTER_KEY";
  std::optional<std::string> digits = environment(origin);
  if (!digits) {
    CARBON_ASSIGN(const bool has_key, identity::Keyring::exists(database));
    if (has_key && !fs::exists(file)) {
      return bad_request("The database has a master key: set CARBON_MASTER_KEY, or put it back in {}", file.native());
    }
    CARBON_ASSIGN(digits, read_or_generate(file, to_hex(crypto::random_bytes(master_key_bytes))));
    origin = file;
  }
  const std::string key = from_hex(trim(*digits)).value_or("");
  if (key.size() != master_key_bytes) return bad_request("{} must be {} hex digits", origin, 2 * master_key_bytes);
  Result<identity::Keyring> keyring = identity::Keyring::open(database, key);
  if (!keyring) return bad_request("{}: {}", origin, keyring.error().message);
  return keyring;
}

Result<std::optional<fs::path>> set_up_admin(catalog::Catalog& catalog, const fs::path& data_dir) {
  const fs::path file = data_dir / admin_secret_file;
  CARBON_ASSIGN(const bool exists, catalog::platform_exists(catalog));
  if (const auto given = environment("CARBON_ADMIN_SECRET")) {
    CARBON_TRY(set_admin_secret(catalog, *given, "CARBON_ADMIN_SECRET"));
    if (read_secret(file).value_or(*given) != *given) fs::remove(file);  // what it holds opens nothing now
  } else if (!exists) {
    CARBON_ASSIGN(const std::string secret, read_or_generate(file, identity::generate_secret()));
    CARBON_TRY(set_admin_secret(catalog, secret, file.native()));
  }
  return fs::exists(file) ? std::optional(file) : std::nullopt;
}

}  // namespace carbon::cli
