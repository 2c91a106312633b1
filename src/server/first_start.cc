#include "server/first_start.h"

#include "admin/platform.h"
#include "base/environment.h"
#include "server/master_keys.h"
#include "server/places.h"

namespace carbon::server {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t min_secret_characters = 16;
constexpr const char* secret_variable = "CARBON_ADMIN_SECRET";

Result<bool> set_up(catalog::Catalog& catalog, const catalog::Start& start, std::string_view origin) {
  if (start.admin_secret.size() < min_secret_characters) {
    return bad_request("{} must have {} characters or more", origin, min_secret_characters);
  }
  return catalog::set_up_platform(catalog, start);
}

}  // namespace

Result<std::optional<fs::path>> start_platform(catalog::Catalog& catalog, const Settings& settings,
                                               const std::optional<DataFolder>& folder) {
  const fs::path file = folder ? folder->path() / admin_secret_file : fs::path();
  CARBON_ASSIGN(const bool exists, catalog::platform_exists(catalog));
  if (!exists) CARBON_TRY(generate_master_key(settings));
  // A file whose secret opens nothing is removed.
  if (const auto given = environment(secret_variable)) {
    CARBON_TRY(set_up(catalog, {.admin_secret = *given, .replace_secret = true}, secret_variable));
    if (read_secret(file).value_or(*given) != *given) fs::remove(file);
  } else if (!exists) {
    if (!folder) return bad_request("There is no data folder to write the admin's secret to: set {}", secret_variable);
    CARBON_ASSIGN(const std::string secret, read_or_generate(file, identity::generate_secret()));
    CARBON_ASSIGN(const bool came_first, set_up(catalog, {.admin_secret = secret}, file.native()));
    if (!came_first) fs::remove(file);
  }
  CARBON_ASSIGN(const catalog::StatePtr platform, catalog.states.latest({}));
  CARBON_TRY(catalog.keyrings.open(platform->setup().keyring, Blocking::allowed));
  return fs::exists(file) ? std::optional(file) : std::nullopt;
}

}  // namespace carbon::server
