#pragma once

#include <filesystem>

#include "database/database.h"

namespace carbon::database {

/// Opens the file, or creates it for its owner alone. The caller makes sure that no other process writes to it.
Result<std::unique_ptr<Database>> open_sqlite(const std::filesystem::path& file);

}  // namespace carbon::database
