#pragma once

#include "engine/duckdb/scan/columns.h"

/// Where a file stores its columns otherwise than the table has them. All take columns that have been identified.
namespace carbon::engine::duck {

/// Whether it has text that is marked as mere bytes, as early writers of Parquet left it. Raises if it also has a
/// column of bytes, since DuckDB can take only all of them for text.
bool has_unmarked_text(const ColumnDefinitions& stored, const Source& source, std::string_view path);

/// Raises if DuckDB's cast from a column to its field's type could change a value.
void check_types(const ColumnDefinitions& stored, const Source& source, std::string_view path);

/// Whether it has the column, and not all that is below it.
bool lacks_a_field(const iceberg::Field& field, const ColumnDefinitions& stored);

/// DuckDB learns where a struct is null from its fields. So a struct of which the file has only dropped fields gets one
/// of those back, at its end. Gives whether any did.
bool restore_a_field(iceberg::Field& field, const ColumnDefinitions& stored, const Source& source);

}  // namespace carbon::engine::duck
