#include "engine/duckdb/scan/file_columns.h"

#include <duckdb/planner/filter/expression_filter.hpp>

#include <algorithm>

namespace carbon::engine::duck {

duckdb::idx_t FileColumns::read_whole(duckdb::column_t column) {
  const auto place = static_cast<duckdb::idx_t>(
      std::ranges::find(columns, column, &duckdb::ColumnIndex::GetPrimaryIndex) - columns.begin());
  (place < columns.size() ? columns[place] : columns.emplace_back()) = duckdb::ColumnIndex(column);
  return place;
}

void FileColumns::filter_by(duckdb::column_t column, ExpressionPtr filter) {
  filters->PushFilter(duckdb::ProjectionIndex(read_whole(column)),
                      duckdb::make_uniq<duckdb::ExpressionFilter>(std::move(filter)));
}

}  // namespace carbon::engine::duck
