#include "engine/duckdb/transform_functions.h"

#include "engine/duckdb/types.h"
// After it:
#include <duckdb/main/extension/extension_loader.hpp>

#include "engine/duckdb/raise.h"
#include "iceberg/scan/transform_value.h"
#include "iceberg/write/partition.h"

namespace carbon::engine::duck {
namespace {

using iceberg::TransformKind;

template <TransformKind kind>
duckdb::unique_ptr<duckdb::FunctionData> bind_transform(duckdb::BindScalarFunctionInput& input) {
  const duckdb::LogicalType& given = input.GetArguments()[1]->GetReturnType();
  const iceberg::Type type = iceberg_field("the value", given).type;
  const iceberg::Transform transform{kind, 1};
  if (!transform.accepts(type)) raise(bad_request("Iceberg has no such transform of a {}", given.ToString()));
  input.GetBoundFunction().GetArguments()[1] = duckdb_type(type);
  input.GetBoundFunction().SetReturnType(duckdb_type(result_type(transform, type)));
  return nullptr;
}

template <TransformKind kind>
void apply_transform(duckdb::DataChunk& rows, duckdb::ExpressionState&, duckdb::Vector& result) {
  const iceberg::Type type = iceberg_field("the value", rows.data[1].GetType()).type;
  const iceberg::Type made = result_type({kind, 1}, type);
  const IcebergValues widths(rows.data[0]);
  const IcebergValues values(rows.data[1]);
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  for (duckdb::idx_t row = 0; row < rows.size(); ++row) {
    const iceberg::Value width = widths[row];
    iceberg::Value value;
    if (!width.is_null()) {
      if (width.integer() < 1) raise(bad_request("The number of buckets, or the width, must be at least 1"));
      value = apply({kind, static_cast<std::int32_t>(width.integer())}, type, values[row]);
      or_raise(check_partition_value({.name = "iceberg_truncate"}, made, value));
    }
    result.SetValue(row, duckdb_value(made, value));
  }
}

template <TransformKind kind>
void add_transform(duckdb::ExtensionLoader& loader, const char* name) {
  using duckdb::LogicalType;
  const duckdb::vector<LogicalType> arguments{LogicalType::INTEGER, LogicalType::ANY};
  duckdb::ScalarFunction function(name, arguments, LogicalType::ANY, apply_transform<kind>, bind_transform<kind>);
  function.SetFallible();
  loader.RegisterFunction(std::move(function));
}

}  // namespace

void add_transform_functions(Connection& connection) {
  duckdb::ExtensionLoader loader(connection.database(), "carbon");
  add_transform<TransformKind::bucket>(loader, "iceberg_bucket");
  add_transform<TransformKind::truncate>(loader, "iceberg_truncate");
}

}  // namespace carbon::engine::duck
