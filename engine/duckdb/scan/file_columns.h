#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/planner/table_filter_set.hpp>

#include <map>

#include "engine/duckdb/fields.h"

namespace carbon::engine::duck {

/// What is asked of the Parquet reader for one file.
struct FileColumns {
  /// Has all of the column read, and gives its place.
  duckdb::idx_t read_whole(duckdb::column_t column);
  /// The filter has the column as its reference 0.
  void filter_by(duckdb::column_t column, ExpressionPtr filter);

  duckdb::vector<duckdb::ColumnIndex> columns;  ///< those that the scan asks for, and then any others
  duckdb::unique_ptr<duckdb::TableFilterSet> filters;
};

}  // namespace carbon::engine::duck
