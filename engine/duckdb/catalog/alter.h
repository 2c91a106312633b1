#pragma once

#include "engine/duckdb/statement.h"
// After it:
#include <duckdb/parser/parsed_data/alter_table_info.hpp>

namespace carbon::engine::duck {

/// Commits the change. Raises commit_failed if the statement has to run again.
void alter_table(Statement& statement, const std::shared_ptr<Source>& table, const duckdb::AlterTableInfo& change);

}  // namespace carbon::engine::duck
