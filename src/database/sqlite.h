#pragma once

#include <filesystem>

#include "database/database.h"

namespace carbon::database {

/// Opens the file, or creates it for its owner alone. The caller makes sure that no other process writes to it.
Result<std::unique_ptr<Database>> open_sqlite(const std::filesystem::path& file);

/// One that lives in memory for as long as the result does, and has only transactions that write.
Result<std::unique_ptr<Database>> open_scratch_sqlite();

}  // namespace carbon::database
