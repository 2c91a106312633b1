#pragma once

#include "engine/duckdb/connection.h"

namespace carbon::engine::duck {

/// Gives SQL `iceberg_bucket(N, value)` and `iceberg_truncate(N, value)`, which compute as a partition does.
void add_transform_functions(Connection& connection);

}  // namespace carbon::engine::duck
