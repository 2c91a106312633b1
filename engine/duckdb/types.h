#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/types/value.hpp>
#include <duckdb/common/types/vector.hpp>

#include "iceberg/scan/value.h"

/// Iceberg's types and values as DuckDB's, and back. Failures are raised.
namespace carbon::engine::duck {

duckdb::LogicalType duckdb_type(const iceberg::Type& type);
/// Raises if two differ in letter case alone, since DuckDB would take either without a word.
void check_names_differ(std::span<const iceberg::Field> fields);

/// With the type that holds each of its values exactly. It and the fields below it are optional, and have no ids.
iceberg::Field iceberg_field(std::string name, const duckdb::LogicalType& type);

duckdb::Value duckdb_value(const iceberg::Type& type, const iceberg::Value& value);
/// Of a column's default, as JSON text.
duckdb::Value duckdb_default(const iceberg::Type& type, const std::optional<std::string>& json);

/// Reads a vector whose type is duckdb_type() of a primitive type. It borrows the vector.
class IcebergValues {
 public:
  explicit IcebergValues(const duckdb::Vector& vector);

  iceberg::Value operator[](duckdb::idx_t row) const;

 private:
  const duckdb::LogicalType& type_;
  duckdb::UnifiedVectorFormat values_;
};

iceberg::Value iceberg_value(const duckdb::Value& value);

}  // namespace carbon::engine::duck
