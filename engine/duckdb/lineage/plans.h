#pragma once

#include "engine/duckdb/connection.h"
#include "engine/duckdb/foreign_client.h"
#include "engine/duckdb/statement.h"

namespace carbon::engine::duck {

/// From now on, each plan of a statement that `is_traced` is looked at before DuckDB optimizes it. The columns that it
/// reads go to the audit, and the statement keeps what its write is made of.
void trace_plans(Connection& connection);

/// The same for a plan that is not run. Raises.
void note_plan(Statement& statement, duckdb::LogicalOperator& plan);

/// Of a statement whose write has run.
access::Derivation derivation_of(const Statement& statement);

/// The same for a sync's, which leaves a copy of that table whatever its plan looks like.
access::Derivation copy_of(const ForeignTable& table, const Statement& statement);

}  // namespace carbon::engine::duck
