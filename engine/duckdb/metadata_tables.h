#pragma once

#include <string_view>

#include "engine/duckdb/connection.h"

namespace carbon::engine::duck {

/// It takes a metadata table's name, and that of a table which the statement has resolved, with \x1F between its parts.
/// Their names and columns are a subset of Spark's.
inline constexpr std::string_view metadata_function = "carbon_metadata";

/// In small letters.
bool is_metadata_table(std::string_view name);

void add_metadata_function(Connection& connection);

}  // namespace carbon::engine::duck
