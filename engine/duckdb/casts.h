#pragma once

#include "engine/duckdb/connection.h"

namespace carbon::engine::duck {

/// Has each cast from a timestamp of nanoseconds round down, as Iceberg does. DuckDB takes the nearest microsecond, and
/// so puts the last moment of a year in the next.
void floor_nanoseconds(duckdb::DatabaseInstance& database);

}  // namespace carbon::engine::duck
