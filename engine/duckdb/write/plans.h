#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/execution/physical_plan_generator.hpp>
#include <duckdb/planner/operator/logical_delete.hpp>
#include <duckdb/planner/operator/logical_update.hpp>

#include "engine/duckdb/scan/source.h"

/// The operators that end a write's plan, above its `input`. DuckDB plans each action of a MERGE as one of these.
namespace carbon::engine::duck {

/// What a plan needs to know of a row that it removes or replaces. In format 3 the row keeps its id, which may be null.
/// A MERGE takes a null in the first for a row without a match.
duckdb::vector<duckdb::column_t> row_identity(int format_version);

struct Planning {
  duckdb::ClientContext& context;
  duckdb::PhysicalPlanGenerator& planner;
  const std::shared_ptr<Source>& target;
  duckdb::PhysicalOperator& input;
};

/// The input has a column for each of the target's fields.
duckdb::PhysicalOperator& plan_insert(const Planning& planning);
duckdb::PhysicalOperator& plan_update(const Planning& planning, duckdb::LogicalUpdate& update);
duckdb::PhysicalOperator& plan_delete(const Planning& planning, duckdb::LogicalDelete& removal);

}  // namespace carbon::engine::duck
