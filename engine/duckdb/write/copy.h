#pragma once

#include "engine/duckdb/connection.h"
#include "engine/duckdb/statement.h"

namespace carbon::engine::duck {

/// Data files, each with positions that the statement has removed from it.
using Remains = std::vector<std::pair<iceberg::TaskPtr, iceberg::Positions>>;

/// Adds the rows that are left in these files to the statement's write, in new files and with their lineage.
Result<void> copy_remains(Connection& connection, Statement& statement, Remains remains);

}  // namespace carbon::engine::duck
