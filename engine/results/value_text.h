#pragma once

#include <arrow/type_fwd.h>

#include <string>

namespace carbon::engine {

/// Appends the exact text of a value that is not null, as docs/sql.md gives it. Its type is one that
/// describe_columns() takes.
void append_text(std::string& out, const arrow::Array& column, std::int64_t row);

}  // namespace carbon::engine
