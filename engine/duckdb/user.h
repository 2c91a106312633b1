#pragma once

#include <array>

#include "engine/duckdb/connection.h"

namespace carbon::engine::duck {

inline constexpr auto user_words =
    std::to_array<std::string_view>({"current_role", "current_user", "session_user", "user"});

/// Makes each of those give this name, where DuckDB's own functions give `duckdb`.
Result<void> set_user(Connection& connection, const std::string& name);

}  // namespace carbon::engine::duck
