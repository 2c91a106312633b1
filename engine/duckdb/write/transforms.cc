#include "engine/duckdb/write/transforms.h"

#include <duckdb/common/vector/flat_vector.hpp>
#include <duckdb/execution/expression_executor_state.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>

#include <deque>
#include <ranges>

#include "engine/duckdb/raise.h"
#include "engine/duckdb/types.h"
#include "iceberg/scan/transform_value.h"
#include "iceberg/write/partition.h"

namespace carbon::engine::duck {
namespace {

/// Makes bytes of a row's values. None at all are null, if `empty_is_null`.
struct RowEncoder final : duckdb::FunctionData {
  using Encode = std::function<void(std::span<const iceberg::Value> row, std::string& out)>;

  RowEncoder(Encode with, bool as_null) : encode(std::move(with)), empty_is_null(as_null) {}
  duckdb::unique_ptr<FunctionData> Copy() const override {
    return duckdb::make_uniq<RowEncoder>(encode, empty_is_null);
  }
  bool Equals(const FunctionData& other) const override { return this == &other; }

  Encode encode;
  bool empty_is_null;
};

void encode_rows(duckdb::DataChunk& rows, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const auto& encoder = state.expr.Cast<duckdb::BoundFunctionExpression>().BindInfo()->Cast<RowEncoder>();
  std::deque<IcebergValues> columns;
  for (const duckdb::Vector& column : rows.data) columns.emplace_back(column);
  result.SetVectorType(duckdb::VectorType::FLAT_VECTOR);
  auto out = duckdb::FlatVector::Writer<duckdb::string_t>(result, rows.size());
  std::vector<iceberg::Value> values(columns.size());
  std::string bytes;
  for (duckdb::idx_t row = 0; row < rows.size(); ++row) {
    for (const auto& [value, column] : std::views::zip(values, columns)) value = column[row];
    bytes.clear();
    encoder.encode(values, bytes);
    bytes.empty() && encoder.empty_is_null ? out.WriteNull() : void(out.WriteValue(duckdb::string_t(bytes)));
  }
}

ExpressionPtr encoding_of(const char* name, duckdb::vector<ExpressionPtr> arguments, bool empty_is_null,
                          RowEncoder::Encode encode) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const ExpressionPtr& argument : arguments) types.push_back(argument->GetReturnType());
  duckdb::ScalarFunction function(name, types, duckdb::LogicalType::BLOB, encode_rows);
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  function.SetFallible();
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(
      duckdb::BoundScalarFunction(function), std::move(arguments),
      duckdb::make_uniq<RowEncoder>(std::move(encode), empty_is_null));
}

std::pair<ExpressionPtr, iceberg::Type> source_of(duckdb::ClientContext& context,
                                                  std::span<const iceberg::Field> fields, std::int32_t id) {
  const std::optional<FieldPath> path = path_to(fields, id);
  if (!path) raise(bad_request("The table is partitioned or sorted by the field {}, which has no values", id));
  const duckdb::idx_t column = path->places.front();
  auto whole = duckdb::make_uniq<duckdb::BoundReferenceExpression>(duckdb_type(fields[column].type), column);
  return {field_of(context, std::move(whole), *path), path->field->type};
}

/// Bytes that sort as the values of one type do.
void append_sortable(std::string& out, const iceberg::Value& value) {
  if (value.is_null()) return;
  if (std::holds_alternative<std::string>(value)) {
    out.append("s").append(value.bytes());
  } else {
    const auto bits = static_cast<unsigned __int128>(value.integer()) ^ (static_cast<unsigned __int128>(1) << 127U);
    out.append_range(std::views::reverse(std::bit_cast<std::array<char, 16>>(bits)));
  }
}

}  // namespace

ExpressionPtr partition_expression(duckdb::ClientContext& context, std::span<const iceberg::Field> fields,
                                   const iceberg::PartitionSpec& spec) {
  duckdb::vector<ExpressionPtr> arguments;
  std::vector<std::pair<iceberg::PartitionField, iceberg::Type>> sources;
  for (const iceberg::PartitionField& field : spec.fields) {
    if (field.transform.kind == iceberg::TransformKind::always_null) continue;
    auto [argument, type] = source_of(context, fields, field.source_id);
    arguments.push_back(std::move(argument));
    sources.emplace_back(field, std::move(type));
  }
  return encoding_of("partition", std::move(arguments), false,
                     [sources](std::span<const iceberg::Value> row, std::string& out) {
                       for (const auto& [source, value] : std::views::zip(sources, row))
                         or_raise(append_partition_field(out, source.first, source.second, value));
                     });
}

ExpressionPtr sort_expression(duckdb::ClientContext& context, std::span<const iceberg::Field> fields,
                              std::int32_t source_id, const iceberg::Transform& transform) {
  auto [source, type] = source_of(context, fields, source_id);
  if (transform.kind == iceberg::TransformKind::identity) return std::move(source);
  duckdb::vector<ExpressionPtr> arguments;
  arguments.push_back(std::move(source));
  return encoding_of("transform", std::move(arguments), true,
                     [transform, type](std::span<const iceberg::Value> row, std::string& out) {
                       append_sortable(out, apply(transform, type, row.front()));
                     });
}

}  // namespace carbon::engine::duck
