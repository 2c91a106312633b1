#pragma once

#include "engine/duckdb/write/rewrite.h"
#include "sql/optimize.h"

namespace carbon::engine::duck {

/// The statements that keep a table's rows as they are. Each hands one change to the transaction, or none if there is
/// nothing to do, and gives its result's one row.
using NamedCounts = std::vector<std::pair<std::string, std::int64_t>>;

/// Mends all that iceberg::find_faults() finds.
Result<NamedCounts> repair_table(Connection& connection, Statement& statement, const lake::Table& table);

/// `only`, unless it is null, has the paths of the files that may be written anew. The columns are those of Spark's
/// procedures.
Result<NamedCounts> optimize_table(Connection& connection, Statement& statement, const lake::Table& table,
                                   const sql::Optimize& asked, const std::set<std::string, std::less<>>* only);

}  // namespace carbon::engine::duck
