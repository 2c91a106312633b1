#pragma once

#include "engine/duckdb/connection.h"
#include "engine/duckdb/refresh/analysis.h"
#include "engine/duckdb/statement.h"

namespace carbon::engine::duck {

/// Gives the rows of Statement::own_plan. The box keeps users from calling it.
inline constexpr std::string_view plan_function = "carbon_plan()";
void add_plan_function(Connection& connection);

/// Plans that are made of a view's query, which must not be one that is refreshed whole. Failures are raised.
///
/// The change to a linear query's rows is a sum with a term for each scan: that scan reads what has been added or
/// removed, those to its left read the new snapshots, and those to its right the old ones. One term may add a row that
/// another removes.
class Terms {
 public:
  /// It finds the changed rows of the statement's sources, and so must be in a transaction of DuckDB's.
  Terms(Statement& statement, std::string sql);

  bool has_removals() const { return std::ranges::contains(changes_, -1, &Change::sign); }

  /// Has the columns `c0`, `c1` and so on, and last `sign`, which is 1 for a row that comes and -1 for one that goes.
  /// With groups these are rows of their input: each column has its key, or what its aggregate takes of the row.
  duckdb::BoundStatement changed_rows(const sql::Shape& shape, duckdb::Binder& binder) const;

  /// The query itself, for only the groups that `keys` gives. That has a column for each of the query's that is a key.
  /// `has_nulls` says of each whether it can be null.
  duckdb::BoundStatement only_groups(duckdb::Binder& binder, const std::string& keys,
                                     const std::vector<bool>& has_nulls) const;

 private:
  struct Change {
    ObjectId table;
    std::shared_ptr<Source> rows;
    int sign = 1;
  };

  void find_changes(const lake::Table& table, const sql::Refresh::Span& span);
  duckdb::BoundStatement bind(duckdb::Binder& binder) const;
  std::shared_ptr<Source> as_before(const Source& source) const;
  /// Of a table that has some. It has the scan's columns under their bindings, and then the sign.
  duckdb::unique_ptr<duckdb::LogicalOperator> changes_to(duckdb::Binder& binder, duckdb::LogicalGet& scan) const;
  /// For the scan of that number. Without one it is only good for its types.
  duckdb::unique_ptr<duckdb::LogicalOperator> term(duckdb::Binder& binder, std::optional<std::size_t> place) const;

  Statement& statement_;
  const std::string sql_;
  std::vector<Change> changes_;
};

}  // namespace carbon::engine::duck
