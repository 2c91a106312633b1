#pragma once

#include "engine/duckdb/fields.h"
#include "engine/duckdb/foreign_client.h"

namespace carbon::engine::duck {

duckdb::LogicalType type_of(const ForeignColumn& column);

/// The column that a reference stands for; null if a filter on it cannot go to the origin.
using ForeignColumnOf = std::function<const ForeignColumn*(const duckdb::Expression& reference)>;

/// As a filter of connections/wire.h; null if it has no such form.
json::Value foreign_filter(const duckdb::Expression& filter, const ForeignColumnOf& column_of);

}  // namespace carbon::engine::duck
