#pragma once

#include "engine/duckdb/work.h"

namespace carbon::engine::duck {

/// For one of the refresh's queries.
Result<Translation> translate_part(const Work& work, const std::string& query, Names& names);

/// Changes the output's table by what its sources' changes do to its query, in one snapshot of the transaction. Fails
/// with unprocessable if that cannot be done, though a whole refresh may.
Result<void> apply_changes(const Work& work, const sql::Refresh::Output& output);

/// Binds a translated query of the current statement. A failure has DuckDB's message.
Result<sql::Shape> inspect_query(Statement& statement, const std::string& sql);

}  // namespace carbon::engine::duck
