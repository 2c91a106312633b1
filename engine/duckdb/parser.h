#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/parser/parsed_data/create_type_info.hpp>
#include <duckdb/parser/sql_statement.hpp>

namespace carbon::engine::duck {

/// What `~` does. In Carbon's SQL it is the first.
enum class Tilde : bool { matches_whole, matches_part };

/// The one way in which text is parsed, for the box and for running it. Raises unless it is one statement.
duckdb::unique_ptr<duckdb::SQLStatement> statement_in(const std::string& sql, Tilde tilde = Tilde::matches_whole);

/// If it is one of the statements that the parser puts before a PIVOT without IN, the type that it makes; else null.
const duckdb::CreateTypeInfo* pivot_values_in(const duckdb::SQLStatement& statement);

}  // namespace carbon::engine::duck
