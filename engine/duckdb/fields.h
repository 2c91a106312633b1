#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/types/data_chunk.hpp>
#include <duckdb/planner/expression.hpp>

#include "iceberg/type.h"

namespace carbon::engine::duck {

using ExpressionPtr = duckdb::unique_ptr<duckdb::Expression>;

/// The way to a field: its column's place, and then its place in each struct.
struct FieldPath {
  std::vector<duckdb::idx_t> places;
  const iceberg::Field* field = nullptr;
};

/// Nothing if there is no such field outside lists and maps.
std::optional<FieldPath> path_to(std::span<const iceberg::Field> fields, std::int32_t id);

/// Of one of DuckDB's own functions.
ExpressionPtr call_of(duckdb::ClientContext& context, const char* function, duckdb::vector<ExpressionPtr> arguments);
/// The field, given its whole column.
ExpressionPtr field_of(duckdb::ClientContext& context, ExpressionPtr column, const FieldPath& path);

/// A column for each expression.
std::unique_ptr<duckdb::DataChunk> evaluated(duckdb::ClientContext& context,
                                             const duckdb::vector<ExpressionPtr>& expressions, duckdb::DataChunk& rows);

/// Cuts the rows down to those that pass, if any does, and gives whether one did.
bool keep_passing(duckdb::ClientContext& context, const duckdb::Expression& test, duckdb::DataChunk& rows);

/// The value of a constant expression that the user wrote.
duckdb::Value evaluate(duckdb::ClientContext& context, const duckdb::ParsedExpression& expression);

}  // namespace carbon::engine::duck
