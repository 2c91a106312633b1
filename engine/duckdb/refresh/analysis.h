#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/planner/bound_statement.hpp>
#include <duckdb/planner/logical_operator.hpp>

#include "sql/refresh.h"

/// Which queries can be refreshed from their sources' changes. Filters, projections, UNION ALL and inner joins are
/// *linear*: each row of their result is made of one row from each of some scans. One GROUP BY or DISTINCT may stand on
/// top of those.
namespace carbon::engine::duck {

/// Of a translated query. Raises.
duckdb::BoundStatement bind_query(duckdb::Binder& parent, const std::string& sql);

/// The GROUP BY or the DISTINCT of a plan. It borrows from that.
struct Grouping {
  struct Column {
    sql::Shape::Role role = sql::Shape::Role::other;
    const duckdb::Expression* value = nullptr;  ///< the key or the aggregate, in terms of the node's input
  };

  /// Nothing if the top of the plan has none.
  static std::optional<Grouping> in(duckdb::LogicalOperator& plan);

  duckdb::LogicalOperator* node = nullptr;
  std::vector<Column> columns;  ///< of the plan's result
  bool shows_all_keys = false;
  bool is_filtered = false;
};

/// Of a translated query, in a transaction of DuckDB's. Raises, also if a column has a type that no table can have.
sql::Shape shape_of(duckdb::ClientContext& context, const std::string& text);

/// For a query that is not refreshed whole. Each use of a WITH becomes a copy of it, so that it is a plain tree.
void inline_ctes(duckdb::Binder& binder, duckdb::unique_ptr<duckdb::LogicalOperator>& plan);

/// Of Iceberg tables, from left to right.
std::vector<duckdb::LogicalGet*> scans_in(duckdb::LogicalOperator& plan);

}  // namespace carbon::engine::duck
