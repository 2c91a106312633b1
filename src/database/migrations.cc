#include "database/migrations.h"

#include <array>

namespace carbon::database {

std::span<const Migration> known_migrations() {
  static constexpr auto migrations = std::to_array<Migration>({
      {
#include "migrations/001_catalog.sql.inc"
          , 1},
  });
  return migrations;
}

Result<void> migrate(Database& database, std::span<const Migration> migrations) {
  CARBON_ASSIGN(const auto transaction, database.begin_write());
  CARBON_TRY(transaction->run_script(
      "CREATE TABLE IF NOT EXISTS migrations (number BIGINT PRIMARY KEY, oldest_allowed BIGINT NOT NULL)"));
  CARBON_ASSIGN(
      const Rows rows,
      transaction->run({"SELECT coalesce(max(number), 0), coalesce(max(oldest_allowed), 0) FROM migrations"}));
  const std::int64_t applied = rows[0][0].integer();
  if (rows[0][1].integer() > std::ssize(migrations)) {
    return unavailable("The database has schema {} and this Carbon knows only {}: run a newer Carbon", applied,
                       migrations.size());
  }
  for (auto number = static_cast<std::size_t>(applied) + 1; number <= migrations.size(); ++number) {
    const Migration& migration = migrations[number - 1];
    CARBON_TRY(transaction->run_script(migration.sql));
    CARBON_TRY(transaction->run({"INSERT INTO migrations VALUES ($1, $2)", {number, migration.oldest_allowed}}));
  }
  return transaction->commit();
}

}  // namespace carbon::database
