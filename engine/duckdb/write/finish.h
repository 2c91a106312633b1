#pragma once

#include "engine/duckdb/statement.h"

namespace carbon::engine::duck {

/// For a statement whose write has run: stores its removals as the table's properties say, and hands it to the
/// transaction. A failure may have DuckDB's message.
Result<void> finish_write(Connection& connection, Statement& statement);

}  // namespace carbon::engine::duck
