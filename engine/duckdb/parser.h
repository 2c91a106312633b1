#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/parser/sql_statement.hpp>

namespace carbon::engine::duck {

/// The one way in which text is parsed, for the box and for running it. Raises unless it is one statement.
duckdb::unique_ptr<duckdb::SQLStatement> statement_in(const std::string& sql);

}  // namespace carbon::engine::duck
