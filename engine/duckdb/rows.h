#pragma once

#include "engine/duckdb/connection.h"
#include "engine/results/writer.h"

namespace carbon::engine::duck {

/// Hands a result to the writer as Arrow batches, until it wants no more. Values that DuckDB's own conversion would
/// change go as text. With `has_columns`, a result without rows is still described.
Result<void> copy_rows(Rows& rows, bool has_columns, ResultWriter& results);
/// The same for a statement that has not run. `parameter_names` are those of `$1` and so on.
Result<void> copy_description(Description& description, std::span<const std::string> parameter_names,
                              ResultWriter& results);

}  // namespace carbon::engine::duck
