#pragma once

#include "engine/duckdb/fields.h"
#include "iceberg/scan/expression.h"

namespace carbon::engine::duck {

/// The field that a reference to a column stands for; null if it is none of the table's.
using FieldOf = std::function<const iceberg::Field*(const duckdb::Expression& reference)>;

/// An Iceberg filter that holds for every row for which DuckDB's does. What has no such form holds always.
iceberg::Expression iceberg_filter(const duckdb::Expression& filter, const FieldOf& field_of);

}  // namespace carbon::engine::duck
