#include "engine/duckdb/scan/columns.h"

#include <duckdb/parser/expression/constant_expression.hpp>

#include <ranges>

#include "base/text.h"
#include "engine/duckdb/fields.h"
#include "engine/duckdb/policy/screen.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/types.h"

namespace carbon::engine::duck {
namespace {

using duckdb::MultiFileColumnDefinition;
using iceberg::Field;
using iceberg::TypeKind;

constexpr std::int32_t no_field_id = -1;

duckdb::Value value_if_missing(const Field& field, const Source& source, const iceberg::TableFile& file) {
  for (const iceberg::PartitionField& each : source.whole.layouts.at(file.spec_id).spec->fields) {
    if (each.source_id != field.id || each.transform.kind != iceberg::TransformKind::identity) continue;
    const auto bytes = file.file.bytes(iceberg::ContentFile::Part::partition, each.id);
    return duckdb_value(field.type,
                        bytes ? decode_value(field.type, *bytes).value_or(iceberg::Value()) : iceberg::Value());
  }
  return duckdb_default(field.type, field.initial_default);
}

/// DuckDB has a level between a map and its key and value, and its own names for them and for a list's element.
void apply_mapping(ColumnDefinitions& columns, std::span<const iceberg::MappedField> mapping,
                   duckdb::LogicalTypeId parent) {
  for (MultiFileColumnDefinition& column : columns) {
    std::string name = column.name.GetIdentifierName();
    if (parent == duckdb::LogicalTypeId::LIST) name = "element";
    if (parent == duckdb::LogicalTypeId::MAP) name = &column == &columns.front() ? "key" : "value";
    const iceberg::MappedField* mapped = find_mapped(mapping, name);
    if (mapped == nullptr) continue;
    if (mapped->id) column.identifier = duckdb::Value::INTEGER(*mapped->id);
    const bool is_map = column.type.id() == duckdb::LogicalTypeId::MAP;
    apply_mapping(is_map ? column.children.at(0).children : column.children, mapped->fields, column.type.id());
  }
}

/// DuckDB looks no further than the first column without an id.
void fill_in_ids(ColumnDefinitions& columns) {
  for (MultiFileColumnDefinition& column : columns) {
    if (column.identifier.IsNull()) column.identifier = duckdb::Value::INTEGER(no_field_id);
    fill_in_ids(column.children);
  }
}

}  // namespace

duckdb::virtual_column_map_t hidden_columns(const Source& source) {
  using duckdb::LogicalType;
  duckdb::virtual_column_map_t columns{{duckdb::COLUMN_IDENTIFIER_EMPTY, {"", LogicalType::BOOLEAN}},
                                       {file_column, {"_file", LogicalType::VARCHAR}},
                                       {position_column, {"_pos", LogicalType::BIGINT}},
                                       {file_number_column, {"_carbon_file", LogicalType::UBIGINT}}};
  if (source.table.metadata->format_version >= 3) {
    columns.emplace(row_id_column, duckdb::TableColumn(duckdb::Identifier(row_id_field().name), LogicalType::BIGINT));
    columns.emplace(last_updated_column,
                    duckdb::TableColumn(duckdb::Identifier(last_updated_field().name), LogicalType::BIGINT));
  }
  if (!source.screen) return columns;
  for (const duckdb::idx_t place : std::views::keys(source.screen->masks))
    columns.emplace(unmasked_column(place), duckdb::TableColumn("", duckdb_type(source.fields[place].type)));
  for (duckdb::TableColumn& column : std::views::values(columns)) column.name = duckdb::Identifier(source.hidden_name);
  return columns;
}

std::vector<Field> position_delete_fields() {
  return {{iceberg::deleted_path_id, "file_path", true, {TypeKind::string}},
          {iceberg::deleted_position_id, "pos", true, {TypeKind::int64}}};
}

Field row_id_field() { return {iceberg::row_id_id, "_row_id", false, {TypeKind::int64}}; }
Field last_updated_field() {
  return {iceberg::last_updated_id, "_last_updated_sequence_number", false, {TypeKind::int64}};
}

void add_columns_for(std::vector<Field>& fields, std::span<const std::int32_t> ids, const Source& source) {
  const iceberg::TableMetadata& table = *source.table.metadata;
  for (const std::int32_t id : ids) {
    const auto add_from = [&](std::span<const Field> columns) {
      const std::optional<FieldPath> path = path_to(columns, id);
      if (path) fields.push_back(columns[path->places.front()]);
      return path.has_value();
    };
    if (path_to(fields, id) || add_from(source.fields)) continue;
    if (!std::ranges::any_of(std::views::reverse(table.schemas), add_from, &iceberg::Schema::fields))
      raise(unprocessable("An equality delete of {} names the field {}, which is in a list or a map",
                          join(source.table.name, "."), id));
  }
}

ColumnDefinitions definitions_of(std::span<const Field> fields, const Source& source, const iceberg::TableFile* file) {
  ColumnDefinitions columns;
  for (const Field& field : fields) {
    MultiFileColumnDefinition& column = columns.emplace_back(field.name, duckdb_type(field.type));
    column.identifier = duckdb::Value::INTEGER(field.id);
    column.children = definitions_of(field.type.fields, source, file);
    if (file != nullptr)
      column.default_expression = duckdb::ConstantExpression::FromValue(value_if_missing(field, source, *file));
  }
  return columns;
}

void identify(ColumnDefinitions& columns, const Source& source, std::string_view path) {
  if (std::ranges::all_of(columns, [](const MultiFileColumnDefinition& each) { return each.identifier.IsNull(); })) {
    if (!source.name_mapping) raise(Failure(source.name_mapping.error()));
    if (!*source.name_mapping) {
      raise(unprocessable("{} cannot be read: its columns have no ids, and the table has no property {}",
                          printable(path), iceberg::name_mapping_key));
    }
    apply_mapping(columns, **source.name_mapping, duckdb::LogicalTypeId::STRUCT);
  }
  fill_in_ids(columns);
}

}  // namespace carbon::engine::duck
