#include "policies/layout.h"

#include <algorithm>

#include "access/fit.h"
#include "base/crypto.h"
#include "base/encoding.h"
#include "iceberg/partition_spec_json.h"
#include "iceberg/schema_json.h"

namespace carbon::policies {
namespace {

using iceberg::Field;
using iceberg::TableMetadata;
using iceberg::TransformKind;

void each_field(std::vector<Field>& fields, const auto& visit) {
  for (Field& field : fields) {
    visit(field);
    each_field(field.type.fields, visit);
  }
}

/// The engine derives partitions from the masked values, so none could leak. Most would only be of no use.
bool is_kept(const iceberg::PartitionField& field, const iceberg::SchemaIndex& schema,
             const access::Restriction& restriction) {
  const auto* column = schema.find(field.source_id);
  const TransformKind kind = field.transform.kind;
  if (column == nullptr || kind == TransformKind::always_null || kind == TransformKind::unknown) return false;
  const std::optional<access::Mask> mask = mask_over(column, restriction);
  return !mask || (*mask <= access::Mask::year && kind != TransformKind::bucket);
}

void keep_properties(TableMetadata& table, std::initializer_list<std::string_view> keys) {
  std::erase_if(table.properties, [&](const auto& property) { return !std::ranges::contains(keys, property.first); });
}

}  // namespace

TableMetadata empty_projection(const TableMetadata& source, const iceberg::SchemaIndex& schema,
                               const access::Restriction& restriction) {
  TableMetadata table{.uuid = source.uuid,
                      .last_column_id = source.last_column_id,
                      .current_schema_id = source.current_schema_id,
                      .properties = source.properties,
                      .specs = {{}},
                      .sort_orders = {{}}};
  keep_properties(table, {"comment"});
  table.properties["write.parquet.compression-codec"] = "zstd";
  const iceberg::Schema& current = source.current_schema();
  iceberg::Schema& own = table.schemas.emplace_back(current.id, current.fields, current.identifier_field_ids);
  each_field(own.fields, [&](Field& field) {
    // In files that are older than the column, its default is its value.
    field.initial_default = field.write_default = std::nullopt;
    field.unknown = field.type.unknown = {};
    table.format_version = std::max(table.format_version, iceberg::first_format_version(field.type.kind));
  });
  const auto is_masked = [&](std::int32_t id) { return mask_over(schema.find(id), restriction).has_value(); };
  if (std::ranges::any_of(own.identifier_field_ids, is_masked)) own.identifier_field_ids.clear();
  for (const iceberg::PartitionField& field : source.default_spec().fields) {
    if (is_kept(field, schema, restriction))
      table.specs.front().fields.push_back({++table.last_partition_id, field.source_id, field.name, field.transform});
  }
  return table;
}

std::string shape_of(const TableMetadata& projection) {
  iceberg::Schema schema{.fields = projection.current_schema().fields};
  each_field(schema.fields, [](Field& field) {
    field.name.clear();
    field.doc.reset();
  });
  iceberg::PartitionSpec spec = projection.default_spec();
  for (iceberg::PartitionField& field : spec.fields) field.name.clear();
  return to_hex(crypto::sha256(iceberg::to_json(schema) + iceberg::to_json(spec)));
}

void set_only_snapshot(TableMetadata& table, const iceberg::Snapshot* snapshot, std::int64_t time_ms) {
  std::vector<iceberg::Snapshot> only(snapshot, snapshot + (snapshot != nullptr ? 1 : 0));
  table.snapshots = std::move(only);
  table.refs.clear();
  table.snapshot_log.clear();
  // DuckDB's Iceberg extension refuses a table without history that is newer than the statement that waited for it.
  table.last_updated_ms = time_ms - iceberg::clock_tolerance_ms;
  for (iceberg::Snapshot& kept : table.snapshots) {
    kept.parent_id.reset();
    kept.timestamp_ms = time_ms;
    kept.schema_id = table.current_schema_id;
    table.refs[std::string(iceberg::main_branch)] = {kept.id};
    table.snapshot_log.push_back({kept.timestamp_ms, kept.id});
    table.last_sequence_number = std::max(table.last_sequence_number, kept.sequence_number);
    table.next_row_id = std::max(table.next_row_id, kept.first_row_id.value_or(0) + kept.added_rows.value_or(0));
  }
}

std::int64_t time_of(const TableMetadata& table) {
  const iceberg::Snapshot* current = table.current_snapshot();
  return current != nullptr ? std::min(current->timestamp_ms, table.last_updated_ms) : table.last_updated_ms;
}

TableMetadata outline_of(const TableMetadata& source, const iceberg::SchemaIndex& schema,
                         const access::Restriction& restriction, const std::string& location) {
  TableMetadata table = empty_projection(source, schema, restriction);
  table.location = location;
  iceberg::Snapshot unread{.id = source.current_snapshot_id().value_or(0),
                           .sequence_number = 1,
                           .manifest_list = location + "/metadata/unread.avro",
                           .summary = Properties{{"operation", "append"}}};
  if (table.format_version >= 3) unread.first_row_id = unread.added_rows = 0;
  set_only_snapshot(table, source.current_snapshot() != nullptr ? &unread : nullptr, time_of(source));
  return table;
}

TableMetadata pinned(TableMetadata source, const iceberg::SchemaIndex& schema) {
  set_only_snapshot(source, source.current_snapshot(), time_of(source));
  source.metadata_log.clear();
  source.statistics.clear();
  source.partition_statistics.clear();
  keep_properties(source, {"schema.name-mapping.default"});
  // Spark's vectorized reader cannot read the booleans that PyIceberg writes.
  const auto is_boolean = [](const auto& column) { return column.field->type.kind == iceberg::TypeKind::boolean; };
  if (std::ranges::any_of(schema.columns(), is_boolean))
    source.properties["read.parquet.vectorization.enabled"] = "false";
  return source;
}

}  // namespace carbon::policies
