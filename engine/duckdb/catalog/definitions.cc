#include "engine/duckdb/catalog/definitions.h"

#include <duckdb/parser/constraints/not_null_constraint.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <fmt/ranges.h>

#include "base/text.h"
#include "engine/duckdb/fields.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/statement.h"
#include "engine/duckdb/types.h"
#include "iceberg/default_value.h"
#include "iceberg/scan/value_json.h"
#include "iceberg/syntax.h"

namespace carbon::engine::duck {
namespace {

using duckdb::ExpressionClass;
using iceberg::Field;

/// A column, or a transform of one with its width before or after it.
iceberg::Derivation derivation_from(const iceberg::TableMetadata& table, const duckdb::ParsedExpression& key) {
  const duckdb::ParsedExpression* column = &key;
  std::string transform = "identity";
  if (key.GetExpressionClass() == ExpressionClass::FUNCTION) {
    const auto& call = key.Cast<duckdb::FunctionExpression>();
    transform = to_lower(call.FunctionName().GetIdentifierName());
    for (const duckdb::FunctionArgument& argument : call.GetArguments()) {
      const duckdb::ParsedExpression& given = argument.GetExpression();
      if (column == &key && given.GetExpressionClass() == ExpressionClass::COLUMN_REF) {
        column = &given;
      } else {
        transform += concat("[", given.ToString(), "]");
      }
    }
  }
  const Result<iceberg::Transform> parsed = iceberg::parse_transform(transform);
  if (column->GetExpressionClass() != ExpressionClass::COLUMN_REF || !parsed ||
      parsed->kind >= iceberg::TransformKind::always_null) {
    raise(
        bad_request("An Iceberg table is partitioned or sorted by a column, or by year(c), month(c), day(c), hour(c), "
                    "bucket(N, c) or truncate(N, c), and not by {}",
                    key.ToString()));
  }
  std::vector<Field> fields = table.current_schema().fields;
  const std::int32_t id = require_field(fields, column->Cast<duckdb::ColumnRefExpression>().ColumnNames()).id;
  if (!path_to(fields, id))
    raise(bad_request("{} is inside a list or a map, so a row has no one value of it", column->ToString()));
  return {id, *parsed};
}

}  // namespace

Field* find_field(std::vector<Field>& fields, std::span<const duckdb::Identifier> path) {
  const auto found = std::ranges::find_if(fields, [&](const Field& field) { return path.front() == field.name; });
  if (found == fields.end()) return nullptr;
  return path.size() == 1 ? &*found : find_field(found->type.fields, path.subspan(1));
}

Field& require_field(std::vector<Field>& fields, std::span<const duckdb::Identifier> path) {
  if (Field* found = find_field(fields, path)) return *found;
  raise(bad_request("The table has no column {}",
                    fmt::join(std::views::transform(path, &duckdb::Identifier::GetIdentifierName), ".")));
}

std::optional<std::string> default_from(duckdb::ClientContext& context, const Field& field,
                                        const duckdb::ParsedExpression* expression) {
  if (expression == nullptr) return std::nullopt;
  const duckdb::Value value = evaluate(context, *expression);
  if (value.IsNull()) return std::nullopt;
  if (field.type.kind >= iceberg::TypeKind::unknown)
    raise(bad_request("{} is a {}, so its default can only be null", field.name, name_of(field.type)));
  iceberg::JsonWriter out;
  write_value(out, field.type, iceberg_value(value.CastAs(context, duckdb_type(field.type))));
  const auto written = parse_default_value(field.type, or_raise(json::parse_stored(std::move(out).take())));
  if (!written)
    raise(bad_request("Iceberg has no way to write {} as the default of {}", expression->ToString(), field.name));
  return *written;
}

Field field_from(duckdb::ClientContext& context, const duckdb::ColumnDefinition& column) {
  Field field = iceberg_field(column.Name().GetIdentifierName(), column.Type());
  if (column.Generated())
    raise(bad_request("An Iceberg table cannot have a generated column, such as {}; compute it in a view", field.name));
  if (column.Type().id() == duckdb::LogicalTypeId::VARCHAR && !duckdb::StringType::GetCollation(column.Type()).empty())
    raise(bad_request("Iceberg cannot keep the collation of {}; write COLLATE where it is compared", field.name));
  const auto& comments = Statement::of(context).comments.of_columns;
  if (const auto comment = comments.find(field.name); comment != comments.end()) field.doc = comment->second;
  field.write_default = default_from(context, field, column.HasDefaultValue() ? &column.DefaultValue() : nullptr);
  return field;
}

Properties properties_from(duckdb::ClientContext& context, const duckdb::case_insensitive_map_t<ParsedPtr>& options) {
  Properties properties;
  for (const auto& [key, expression] : options) {
    const duckdb::Value value = expression ? evaluate(context, *expression) : duckdb::Value();
    if (value.IsNull()) raise(bad_request("The property {} has no value", key));
    properties[key] = value.ToString();
  }
  return properties;
}

iceberg::PartitionSpec spec_from(const iceberg::TableMetadata& table, const duckdb::vector<ParsedPtr>& keys) {
  std::vector<iceberg::Derivation> wanted;
  for (const ParsedPtr& key : keys) wanted.push_back(derivation_from(table, *key));
  return or_raise(next_spec(table, wanted));
}

iceberg::SortField sort_field_from(const iceberg::TableMetadata& table, const duckdb::ParsedExpression& key,
                                   duckdb::OrderType direction, duckdb::OrderByNullType nulls) {
  const auto [source_id, transform] = derivation_from(table, key);
  const bool descending = direction == duckdb::OrderType::DESCENDING;
  return {source_id, transform, descending,
          nulls == duckdb::OrderByNullType::ORDER_DEFAULT ? descending : nulls == duckdb::OrderByNullType::NULLS_LAST};
}

iceberg::CreateTable creation_of(duckdb::ClientContext& context, const duckdb::CreateTableInfo& table) {
  iceberg::CreateTable request{.name = table.GetTableName().GetIdentifierName(),
                               .properties = properties_from(context, table.options)};
  if (const auto& comment = Statement::of(context).comments.of_table) request.properties["comment"] = *comment;
  if (const auto location = request.properties.extract("location"))
    request.location = iceberg::requested_location(location.mapped());
  iceberg::TableMetadata empty;
  for (const duckdb::ColumnDefinition& column : table.columns.Logical()) {
    Field& field = request.schema.fields.emplace_back(field_from(context, column));
    field.required = table.FindNotNullConstraint(column.Logical()).IsValid();
    number_anew(field, empty.last_column_id);
  }
  empty.schemas = {request.schema};
  request.spec = spec_from(empty, table.partition_keys);
  for (const ParsedPtr& key : table.sort_keys) {
    request.order.id = iceberg::unsorted_order_id + 1;
    request.order.fields.push_back(
        sort_field_from(empty, *key, duckdb::OrderType::ASCENDING, duckdb::OrderByNullType::ORDER_DEFAULT));
  }
  return request;
}

}  // namespace carbon::engine::duck
