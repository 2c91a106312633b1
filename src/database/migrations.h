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

/// Applies those that the database lacks, all or none, and once however many processes try together. Fails if the
/// database is too new for this binary.
Result<void> migrate(Database& database, std::span<const Migration> migrations = known_migrations());
/// The same, as part of a transaction in Mode::alone.
Result<void> migrate(Transaction& transaction, std::span<const Migration> migrations);

/// Makes the table that lists them, unless it is there.
Result<void> prepare_for_migrations(Transaction& transaction);
/// How many migrations the database has had. Fails if it is too new for a binary that knows `known` of them.
Result<std::size_t> read_schema_number(Transaction& transaction, std::size_t known = known_migrations().size());

}  // namespace carbon::database
