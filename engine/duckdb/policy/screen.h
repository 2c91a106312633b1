#pragma once

#include <map>
#include <set>

#include "engine/duckdb/fields.h"
#include "engine/lake/catalog_client.h"

namespace carbon::engine::duck {

class Statement;

/// A restriction as DuckDB's expressions, for a scan to apply before anything of the caller's. A reference in them has
/// the place of one of the table's columns. Safe to share between threads.
struct Screen {
  /// A part of the row filter. A row must pass all.
  struct Test {
    ExpressionPtr written;  ///< in the forms that pruning knows
    ExpressionPtr quick;
    std::set<duckdb::idx_t> columns;
  };

  /// Reads the mapping tables. The restriction must fit the schema, whose columns have these types.
  static std::shared_ptr<const Screen> of(Statement& statement, const iceberg::Schema& schema,
                                          const duckdb::vector<duckdb::LogicalType>& types,
                                          const access::Restriction& restriction, const lake::Screening& screening);
  /// For one version of a table that has a screening. Raises if that cannot be applied to it.
  static std::shared_ptr<const Screen> of(Statement& statement, const lake::Table& table,
                                          const iceberg::Schema& schema);

  std::vector<Test> tests;
  std::map<duckdb::idx_t, ExpressionPtr> masks;  ///< by column
};

/// A copy of one of a screen's expressions, with `column(place)` for each reference.
ExpressionPtr over(const duckdb::Expression& expression, const std::function<ExpressionPtr(duckdb::idx_t)>& column);

}  // namespace carbon::engine::duck
