#pragma once

#include <filesystem>
#include <optional>

#include "catalog/catalog.h"

/// The two secrets that a server starts from: each in the environment, or else in a file that it generates.
namespace carbon::cli {

/// With `CARBON_MASTER_KEY`, or the data folder's `master-key`.
Result<identity::Keyring> open_keyring(database::Database& database, const std::filesystem::path& data_dir);

/// Sets up the operator `admin` and the tenant `default` on the first start. `CARBON_ADMIN_SECRET`, on any start,
/// becomes that operator's secret. Gives the file that holds the secret, if there is one.
Result<std::optional<std::filesystem::path>> set_up_admin(catalog::Catalog& catalog,
                                                          const std::filesystem::path& data_dir);

}  // namespace carbon::cli
