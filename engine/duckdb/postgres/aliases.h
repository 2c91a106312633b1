#pragma once

#include "engine/duckdb/parser.h"

namespace carbon::engine::duck::postgres {

/// Gives columns the names that PostgreSQL would, where the query gives them none: a function's, a cast's operand's, or
/// the alias of a function in a FROM. A `generate_series` among them gives rows.
void name_columns(duckdb::SQLStatement& statement);

}  // namespace carbon::engine::duck::postgres
