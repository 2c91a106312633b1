#include "iceberg/evolution.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/scan/name_mapping.h"

namespace carbon::iceberg {
namespace {

/// Each is followed by a column's name.
constexpr auto column_properties =
    std::to_array<std::string_view>({"write.metadata.metrics.column.", "write.parquet.bloom-filter-enabled.column.",
                                     "write.parquet.bloom-filter-fpp.column.", "write.parquet.stats-enabled.column."});

bool derives(const PartitionField& field, const Derivation& wanted) {
  return field.source_id == wanted.source_id && field.transform == wanted.transform;
}

std::string usual_name(const SchemaIndex::Column& source, const Transform& transform) {
  switch (transform.kind) {
    case TransformKind::identity: return source.full_name();
    case TransformKind::bucket: return fmt::format("{}_bucket_{}", source.full_name(), transform.parameter);
    case TransformKind::truncate: return fmt::format("{}_trunc_{}", source.full_name(), transform.parameter);
    default: return fmt::format("{}_{}", source.full_name(), name_of(transform));
  }
}

const PartitionField* find_earlier(std::span<const PartitionSpec> specs, const auto& matches) {
  for (const PartitionSpec& spec : specs) {
    if (const auto found = std::ranges::find_if(spec.fields, matches); found != spec.fields.end()) return &*found;
  }
  return nullptr;
}

TableCommit commit_with(const TableMetadata& table, std::vector<TableRequirement> requirements,
                        std::vector<TableUpdate> updates) {
  requirements.emplace_back(AssertCurrentSchemaId{table.current_schema_id});
  if (!table.uuid.empty()) requirements.emplace_back(AssertTableUuid{table.uuid});
  return {std::move(requirements), std::move(updates)};
}

}  // namespace

void number_anew(Field& field, std::int32_t& last_id) {
  field.id = ++last_id;
  for (Field& inner : field.type.fields) number_anew(inner, last_id);
}

Result<void> check_promotion(const TableMetadata& table, const Field& field, const Type& wanted) {
  using enum TypeKind;
  const Type& type = field.type;
  const auto is = [&](TypeKind from, TypeKind to) { return type.kind == from && wanted.kind == to; };
  if (type == wanted || is(int32, int64) || is(float32, float64) || (type.kind == unknown && wanted.is_primitive()))
    return {};
  if (is(decimal, decimal) && wanted.scale == type.scale && wanted.precision > type.precision) return {};
  if (table.format_version >= 3 && (is(date, timestamp) || is(date, timestamp_ns))) {
    const PartitionField* changed = find_earlier(table.specs, [&](const PartitionField& each) {
      const TransformKind kind = each.transform.kind;
      return each.source_id == field.id && (kind == TransformKind::identity || kind == TransformKind::bucket);
    });
    if (changed == nullptr) return {};
    return bad_request("As a timestamp, {} would have other values in the partition field {}", field.name,
                       changed->name);
  }
  return bad_request(
      "Iceberg cannot change {} from {} to {}. It can widen an int, a float and a decimal's precision; for any other "
      "change, add a column, or replace the table",
      field.name, name_of(type), name_of(wanted));
}

Result<PartitionSpec> next_spec(const TableMetadata& table, std::span<const Derivation> wanted) {
  CARBON_ASSIGN(const SchemaIndex schema, SchemaIndex::of(table.current_schema()));
  PartitionSpec spec;
  if (table.format_version == 1 && !table.specs.empty()) spec.fields = table.default_spec().fields;
  for (PartitionField& field : spec.fields) {
    if (std::ranges::any_of(wanted, [&](const Derivation& each) { return derives(field, each); })) continue;
    if (field.transform.kind != TransformKind::always_null) field.name += fmt::format("_{}", field.id);
    field.transform = {TransformKind::always_null};
  }
  std::int32_t last_id = table.last_partition_id;
  for (const Derivation& each : wanted) {
    const auto is_it = [&](const PartitionField& field) { return derives(field, each); };
    if (std::ranges::any_of(spec.fields, is_it)) continue;
    if (const PartitionField* earlier = table.format_version > 1 ? find_earlier(table.specs, is_it) : nullptr) {
      spec.fields.push_back(*earlier);
      continue;
    }
    std::string name = usual_name(*schema.find(each.source_id), each.transform);
    const bool is_taken = (each.transform.kind != TransformKind::identity && schema.find(name) != nullptr) ||
                          (table.format_version > 1 &&
                           find_earlier(table.specs, [&](const auto& field) { return field.name == name; }) != nullptr);
    ++last_id;
    spec.fields.push_back(
        {last_id, each.source_id, is_taken ? fmt::format("{}_{}", name, last_id) : name, each.transform});
  }
  CARBON_TRY(check_writable(spec, schema));
  return spec;
}

Result<TableCommit> commit_of_schema(const TableMetadata& table, const Schema& schema) {
  CARBON_ASSIGN(const SchemaIndex before, SchemaIndex::of(table.current_schema()));
  CARBON_ASSIGN(const SchemaIndex after, SchemaIndex::of(schema));
  for (const SchemaIndex::Column& column : before.columns()) {
    const SchemaIndex::Column* now = column.field->type.kind == TypeKind::map ? after.find(column.field->id) : nullptr;
    if (now != nullptr && now->field->type.fields.front() != column.field->type.fields.front())
      return bad_request("The keys of the map {} cannot be changed", column.full_name());
  }
  RemoveProperties removed;
  SetProperties set;
  for (const auto& [key, value] : table.properties) {
    const auto* prefix =
        std::ranges::find_if(column_properties, [&](std::string_view each) { return key.starts_with(each); });
    const auto* column =
        prefix != column_properties.end() ? before.find(std::string_view(key).substr(prefix->size())) : nullptr;
    if (column == nullptr) continue;
    const SchemaIndex::Column* now = after.find(column->field->id);
    if (now != nullptr && now->full_name() == column->full_name()) continue;
    removed.removals.push_back(key);
    if (now != nullptr) set.updates[concat(*prefix, now->full_name())] = value;
  }
  CARBON_ASSIGN(auto mapping, name_mapping_in(table.properties));
  if (mapping) set.updates.emplace(name_mapping_key, mapping_for(*std::move(mapping), schema.fields));
  std::vector<TableUpdate> updates{AddSchema{schema}, SetCurrentSchema{last_added_id}};
  if (!removed.removals.empty()) updates.emplace_back(std::move(removed));
  if (!set.updates.empty()) updates.emplace_back(std::move(set));
  return commit_with(table, {AssertLastAssignedFieldId{table.last_column_id}}, std::move(updates));
}

TableCommit commit_of_spec(const TableMetadata& table, PartitionSpec spec) {
  return commit_with(
      table, {AssertLastAssignedPartitionId{table.last_partition_id}, AssertDefaultSpecId{table.default_spec_id}},
      {AddSpec{std::move(spec)}, SetDefaultSpec{last_added_id}});
}

TableCommit commit_of_order(const TableMetadata& table, SortOrder order) {
  order.id = order.fields.empty() ? unsorted_order_id : unsorted_order_id + 1;
  return commit_with(table, {}, {AddSortOrder{std::move(order)}, SetDefaultSortOrder{last_added_id}});
}

}  // namespace carbon::iceberg
