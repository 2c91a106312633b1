#pragma once

#include "engine/duckdb/connection.h"
#include "engine/duckdb/statement.h"

namespace carbon::engine::duck {

struct Repaired {
  std::int64_t faults = 0;
  std::int64_t files_removed = 0;
  std::int64_t bytes_removed = 0;
  std::int64_t files_added = 0;
};

/// Mends all that iceberg::find_faults() finds in the table, in one commit. A sound table gets none.
Result<Repaired> repair_table(Connection& connection, Statement& statement, const lake::Table& table);

}  // namespace carbon::engine::duck
