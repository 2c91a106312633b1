#include "iceberg/replacement.h"

#include <algorithm>
#include <map>

#include "base/text.h"
#include "iceberg/evolution.h"
#include "iceberg/schema_index.h"

namespace carbon::iceberg {
namespace {

using NewIds = std::map<std::int32_t, std::int32_t>;

void take_ids(std::vector<Field>& fields, std::vector<Field> before, std::int32_t& last_id, NewIds& ids) {
  for (Field& field : fields) {
    auto old = std::ranges::find(before, field.name, &Field::name);
    if (old == before.end())
      old = std::ranges::find_if(before, [&](const Field& each) { return equal_ignoring_case(each.name, field.name); });
    Field kept;
    if (old != before.end()) {
      kept = *old;
      before.erase(old);
    }
    field.id = ids[field.id] = kept.id != 0 ? kept.id : ++last_id;
    if (!field.doc) field.doc = kept.doc;
    take_ids(field.type.fields, std::move(kept.type.fields), last_id, ids);
  }
}

std::vector<TableRequirement> same_layout(const TableMetadata& table) {
  std::vector<TableRequirement> all{AssertCurrentSchemaId{table.current_schema_id},
                                    AssertLastAssignedFieldId{table.last_column_id},
                                    AssertLastAssignedPartitionId{table.last_partition_id}};
  if (!table.uuid.empty()) all.emplace_back(AssertTableUuid{table.uuid});
  return all;
}

/// Java refuses to load a table if a spec that it once had does not fit the columns that it has now.
Result<void> check_old_specs(const TableMetadata& table, const SchemaIndex& schema) {
  for (const PartitionSpec& spec : table.specs) {
    if (const Result<void> fits = check_readable(spec, schema); !fits) {
      return bad_request(
          "The new columns do not fit how the table has been partitioned; keep that column's type, or drop the table. "
          "{}",
          fits.error().message);
    }
  }
  return {};
}

/// Every branch is read with the table's current columns.
Result<void> check_other_branches(const TableMetadata& table, const SchemaIndex& schema) {
  for (const auto& [name, ref] : table.refs) {
    if (ref.is_tag || name == main_branch) continue;
    CARBON_ASSIGN(const TableVersion head, version_with_id(table, ref.snapshot_id));
    CARBON_ASSIGN(const SchemaIndex written, SchemaIndex::of(*head.schema));
    for (const SchemaIndex::Column& column : written.columns()) {
      const SchemaIndex::Column* now = schema.find(column.field->id);
      if (now == nullptr || (column.field->type.is_nested() && now->field->type.kind == column.field->type.kind) ||
          check_promotion(table, *column.field, now->field->type))
        continue;
      return bad_request(
          "The branch {} has {} as a {}, and could not be read as a {}; drop the branch, or keep the type", name,
          column.full_name(), name_of(column.field->type), name_of(now->field->type));
    }
  }
  return {};
}

}  // namespace

Result<TableCommit> commit_of_replacement(const TableMetadata& table, const CreateTable& request) {
  if (request.location && *request.location != table.location)
    return bad_request("A replaced table keeps its location");
  TableCommit commit{.requirements = same_layout(table)};
  TableMetadata next = table;
  Properties properties = request.properties;
  CARBON_ASSIGN(next.format_version, integer_property(properties, "format-version", table.format_version, 1));
  properties.erase("format-version");
  if (next.format_version != table.format_version)
    commit.updates.emplace_back(UpgradeFormatVersion{next.format_version});

  Schema schema = request.schema;
  NewIds ids;
  take_ids(schema.fields, table.current_schema().fields, next.last_column_id, ids);
  CARBON_ASSIGN(const SchemaIndex index, SchemaIndex::of(schema));
  CARBON_TRY(check_old_specs(table, index));
  CARBON_TRY(check_other_branches(table, index));
  next.schemas = {schema};
  next.current_schema_id = schema.id;

  std::vector<Derivation> partitions;
  partitions.reserve(request.spec.fields.size());
  for (const PartitionField& field : request.spec.fields)
    partitions.emplace_back(ids.at(field.source_id), field.transform);
  CARBON_ASSIGN(PartitionSpec spec, next_spec(next, partitions));
  SortOrder order = request.order;
  for (SortField& field : order.fields) field.source_id = ids.at(field.source_id);
  commit.updates.insert(commit.updates.end(), {AddSchema{std::move(schema)}, SetCurrentSchema{last_added_id},
                                               AddSpec{std::move(spec)}, SetDefaultSpec{last_added_id},
                                               AddSortOrder{std::move(order)}, SetDefaultSortOrder{last_added_id}});
  if (!properties.empty()) commit.updates.emplace_back(SetProperties{std::move(properties)});
  return commit;
}

Result<TableCommit> commit_of_restore(const TableMetadata& table, const TableVersion& version) {
  const std::string branch(main_branch);
  TableCommit commit{.requirements = same_layout(table)};
  if (version.schema->id != table.current_schema_id) {
    CARBON_ASSIGN(const SchemaIndex index, SchemaIndex::of(*version.schema));
    CARBON_TRY(check_old_specs(table, index));
    CARBON_TRY(check_other_branches(table, index));
    commit.updates.emplace_back(SetCurrentSchema{version.schema->id});
    if (!check_writable(table.default_spec(), index))
      commit.updates.insert(commit.updates.end(), {AddSpec{}, SetDefaultSpec{last_added_id}});
    if (!check_writable(table.default_sort_order(), index))
      commit.updates.insert(commit.updates.end(), {AddSortOrder{}, SetDefaultSortOrder{last_added_id}});
  }
  SnapshotRef ref = table.refs.contains(branch) ? table.refs.at(branch) : SnapshotRef();
  ref.snapshot_id = version.snapshot->id;
  commit.updates.emplace_back(SetSnapshotRef{branch, ref});
  return commit;
}

}  // namespace carbon::iceberg
