#pragma once

#include "engine/duckdb/connection.h"
#include "engine/results/writer.h"

namespace carbon::engine::duck {

/// Hands a result to the writer as Arrow batches, until it wants no more. Values that DuckDB's own conversion would
/// change go as text. With `has_columns`, a result without rows is still described.
Result<void> copy_rows(Rows& rows, bool has_columns, ResultWriter& results);

}  // namespace carbon::engine::duck
