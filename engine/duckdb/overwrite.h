#pragma once

#include "engine/duckdb/names.h"
#include "engine/duckdb/rewriting.h"
#include "iceberg/write/snapshot_writer.h"
#include "sql/protocol.h"

namespace carbon::engine::duck {

/// An INSERT OVERWRITE, as statements that DuckDB has. Both read the table as it was, and make one snapshot.
struct Overwrite {
  Rewriting insert;
  std::optional<Rewriting> deletion;  ///< for a PARTITION whose columns all have values
  iceberg::FileChange::Replaces replaces = iceberg::FileChange::Replaces::nothing;
};

/// Any other statement is its own `insert`.
Result<Overwrite> read_overwrite(const Rewriting& statement, const sql::Query& query, Names& names);

}  // namespace carbon::engine::duck
