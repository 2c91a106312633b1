#pragma once

#include <filesystem>
#include <optional>

#include "server/data_lock.h"

namespace carbon::server {

/// Sets up the platform on the first start, and on a later one checks the master key. `CARBON_ADMIN_SECRET`, on any
/// start, becomes the secret of the operator `admin`; without it the first start generates one. Gives the file that
/// holds the secret, if there is one.
Result<std::optional<std::filesystem::path>> start_platform(catalog::Catalog& catalog, const Settings& settings,
                                                            const std::optional<DataFolder>& folder);

}  // namespace carbon::server
