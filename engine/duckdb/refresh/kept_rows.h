#pragma once

#include "engine/duckdb/work.h"

/// A view and its rejects are two statements, and its query need not give the same rows twice. So it runs once, into a
/// temporary table. The statements still have the query itself, for their lineage.
namespace carbon::engine::duck {

/// Runs `write` while the rows of the query are kept.
Result<void> with_kept_rows(const Work& work, const std::string& query, const std::function<Result<void>()>& write);

/// Has the outermost CTE of the name sql::kept_rows_name read those. Raises.
void read_kept_rows(duckdb::Binder& binder, duckdb::LogicalOperator& plan);

}  // namespace carbon::engine::duck
