#pragma once

#include <span>

#include "database/database.h"

namespace carbon::database {

/// One step of the schema; its number is its position, from 1. A released one is never edited.
struct Migration {
  const char* sql;
  /// A binary that knows fewer migrations than this can no longer use the database afterwards.
  int oldest_allowed;
};

std::span<const Migration> known_migrations();

/// Applies those that the database lacks, all or none. Fails if the database is too new for this binary.
Result<void> migrate(Database& database, std::span<const Migration> migrations = known_migrations());

}  // namespace carbon::database
