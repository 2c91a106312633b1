#pragma once

#include <filesystem>
#include <optional>

#include "cli/server/premises.h"

namespace carbon::cli {

/// Sets up the platform on the first start, and on a later one checks the master key. `CARBON_ADMIN_SECRET`, on any
/// start, becomes the secret of the operator `admin`; without it the first start generates one. Gives the file that
/// holds the secret, if there is one.
Result<std::optional<std::filesystem::path>> start_platform(catalog::Catalog& catalog, const Settings& settings,
                                                            const std::optional<DataFolder>& folder);

}  // namespace carbon::cli
