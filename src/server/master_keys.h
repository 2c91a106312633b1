#pragma once

#include <filesystem>
#include <memory>

#include "server/settings.h"

namespace carbon::server {

/// From `CARBON_MASTER_KEY` and `CARBON_NEXT_MASTER_KEY`; or else, on SQLite, from files in the data folder that Carbon
/// makes itself.
Result<std::unique_ptr<identity::MasterKeys>> find_master_keys(const Settings& settings);

/// Makes the data folder's key, for a new database, unless a key is there or in the environment.
Result<void> generate_master_key(const Settings& settings);

}  // namespace carbon::server
