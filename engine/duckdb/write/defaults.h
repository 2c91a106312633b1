#pragma once

#include <duckdb/common/types.hpp>

#include "engine/duckdb/connection.h"
#include "engine/duckdb/prelude.h"
#include "iceberg/type.h"

/// The defaults of a struct's fields. DuckDB fills in only those of columns.
namespace carbon::engine::duck {

/// duckdb_type(), but a struct that is cast to it gets the default of each field that it lacks, at any depth.
/// It registers those casts, so no query may be running.
duckdb::LogicalType type_with_defaults(duckdb::DatabaseInstance& database, const iceberg::Type& type);

}  // namespace carbon::engine::duck
