#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/types/column/column_data_collection.hpp>

#include "engine/duckdb/write/write.h"

namespace carbon::engine::duck {

using RowGroup = duckdb::unique_ptr<duckdb::ColumnDataCollection>;

/// A Parquet file with field ids that is being written to a table's storage. Failures are raised.
class ParquetFile {
 public:
  virtual ~ParquetFile() = default;

  /// Several can be encoded at once. What it gives adds the row group to the file, which only one may do at a time.
  virtual std::move_only_function<void()> encode(RowGroup rows) = 0;
  virtual std::int64_t size_bytes() = 0;
  /// Stores it, and gives its size. It adds the columns' sizes to the metrics.
  virtual std::int64_t finish(iceberg::FileMetrics& metrics) = 0;
};

using OpenParquet = std::function<std::unique_ptr<ParquetFile>(const std::string& path)>;

/// These borrow all that they are given.
OpenParquet duckdb_parquet(duckdb::ClientContext& context, const Write& write, std::span<const iceberg::Field> fields);
OpenParquet arrow_parquet(duckdb::ClientContext& context, const Write& write, std::span<const iceberg::Field> fields);

}  // namespace carbon::engine::duck
