#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/multi_file/multi_file_data.hpp>

#include "engine/duckdb/fields.h"
#include "engine/duckdb/scan/deletes.h"

namespace carbon::engine::duck {

/// Marks an error as that of the statement's own expression, and not of a file.
inline constexpr const char* callers_error_key = "carbon_callers";

/// Which rows of one open file are to be read. It stands in DuckDB's place for a filter by position.
class OpenFile final : public duckdb::DeleteFilter {
 public:
  struct ByValue {
    const DeletedValues* values;
    duckdb::vector<ExpressionPtr> keys;  ///< over the file's own columns
  };

  OpenFile(iceberg::TaskPtr of, iceberg::Positions positions) : task(std::move(of)), deleted(std::move(positions)) {}

  duckdb::idx_t Filter(duckdb::row_t start, duckdb::idx_t count, duckdb::SelectionVector& live) override;
  /// Cuts the rows down to those that pass `by_value`, `screen_tests` and `late_filters`, in that order, and gives
  /// whether any does.
  bool keep_live(duckdb::ClientContext& context, duckdb::DataChunk& rows) const;
  bool keeps_all() const {
    return deleted.size() == 0 && only == nullptr && by_value.empty() && screen_tests.empty() && late_filters.empty();
  }

  const iceberg::TaskPtr task;
  const iceberg::Positions deleted;
  const iceberg::Positions* only = nullptr;  ///< if set, in place of `deleted`
  std::vector<ByValue> by_value;
  // Over the file's own columns too.
  duckdb::vector<ExpressionPtr> screen_tests;
  duckdb::vector<ExpressionPtr> late_filters;
};

}  // namespace carbon::engine::duck
