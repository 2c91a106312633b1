#include "iceberg/commit_request.h"

#include "iceberg/encryption_key_json.h"
#include "iceberg/partition_spec_json.h"
#include "iceberg/schema_json.h"
#include "iceberg/snapshot_json.h"
#include "iceberg/sort_order_json.h"
#include "iceberg/statistics_json.h"
#include "iceberg/view_version_json.h"

namespace carbon::iceberg {
namespace {

struct UpdateFields {
  JsonWriter& out;

  void operator()(const AssignUuid& update) { out.field("uuid", update.uuid); }
  void operator()(const UpgradeFormatVersion& update) { out.field("format-version", update.format_version); }
  void operator()(const SetLocation& update) { out.field("location", update.location); }
  void operator()(const SetProperties& update) { out.field("updates", update.updates); }
  void operator()(const RemoveProperties& update) { out.field("removals", update.removals); }
  void operator()(const AddSchema& update) { out.field("schema", update.schema); }
  void operator()(const SetCurrentSchema& update) { out.field("schema-id", update.schema_id); }
  void operator()(const RemoveSchemas& update) { out.field("schema-ids", update.schema_ids); }
  void operator()(const AddSpec& update) { out.field("spec", update.spec); }
  void operator()(const SetDefaultSpec& update) { out.field("spec-id", update.spec_id); }
  void operator()(const RemovePartitionSpecs& update) { out.field("spec-ids", update.spec_ids); }
  void operator()(const AddSortOrder& update) { out.field("sort-order", update.order); }
  void operator()(const SetDefaultSortOrder& update) { out.field("sort-order-id", update.order_id); }
  void operator()(const AddSnapshot& update) { out.field("snapshot", update.snapshot); }
  void operator()(const RemoveSnapshots& update) { out.field("snapshot-ids", update.snapshot_ids); }
  void operator()(const RemoveSnapshotRef& update) { out.field("ref-name", update.name); }
  void operator()(const SetStatistics& update) { out.field("statistics", update.file); }
  void operator()(const RemoveStatistics& update) { out.field("snapshot-id", update.snapshot_id); }
  void operator()(const SetPartitionStatistics& update) { out.field("partition-statistics", update.file); }
  void operator()(const RemovePartitionStatistics& update) { out.field("snapshot-id", update.snapshot_id); }
  void operator()(const AddEncryptionKey& update) { out.field("encryption-key", update.key); }
  void operator()(const RemoveEncryptionKey& update) { out.field("key-id", update.key_id); }
  void operator()(const SetSnapshotRef& update) {
    out.field("ref-name", update.name);
    out.field("type", update.ref.type_name());
    out.field("snapshot-id", update.ref.snapshot_id);
    out.field("min-snapshots-to-keep", update.ref.min_snapshots_to_keep);
    out.field("max-snapshot-age-ms", update.ref.max_snapshot_age_ms);
    out.field("max-ref-age-ms", update.ref.max_ref_age_ms);
  }
};

json::Object id_requirement(std::string_view name, std::int32_t id) {
  return {{"type", fmt::format("assert-{}", name)}, {name, id}};
}

struct RequirementObject {
  json::Object operator()(const AssertCreate&) { return {{"type", "assert-create"}}; }
  json::Object operator()(const AssertTableUuid& wanted) {
    return {{"type", "assert-table-uuid"}, {"uuid", wanted.uuid}};
  }
  json::Object operator()(const AssertRefSnapshotId& wanted) {
    return {
        {"type", "assert-ref-snapshot-id"}, {"ref", wanted.ref}, {"snapshot-id", json::nullable(wanted.snapshot_id)}};
  }
  auto operator()(AssertLastAssignedFieldId wanted) { return id_requirement("last-assigned-field-id", wanted.id); }
  auto operator()(AssertCurrentSchemaId wanted) { return id_requirement("current-schema-id", wanted.id); }
  auto operator()(AssertLastAssignedPartitionId wanted) {
    return id_requirement("last-assigned-partition-id", wanted.id);
  }
  auto operator()(AssertDefaultSpecId wanted) { return id_requirement("default-spec-id", wanted.id); }
  auto operator()(AssertDefaultSortOrderId wanted) { return id_requirement("default-sort-order-id", wanted.id); }
};

}  // namespace

std::string serialize(const TableCommit& commit) {
  JsonWriter out;
  out.begin_object();
  out.key("requirements");
  out.begin_array();
  for (const TableRequirement& each : commit.requirements)
    out.raw(json::serialize(std::visit(RequirementObject(), each)));
  out.end_array();
  out.key("updates");
  out.begin_array();
  for (const TableUpdate& update : commit.updates) {
    out.begin_object();
    out.field("action", action_of(update));
    std::visit(UpdateFields{out}, update);
    out.end_object();
  }
  out.end_array();
  out.end_object();
  return std::move(out).take();
}

std::string serialize(const CreateTable& request) {
  JsonWriter out;
  out.begin_object();
  out.field("name", request.name);
  out.field("location", request.location);
  out.flag("stage-create", request.staged);
  out.field("properties", request.properties);
  out.field("schema", request.schema);
  out.field("partition-spec", request.spec);
  out.field("write-order", request.order);
  out.end_object();
  return std::move(out).take();
}

TableCommit commit_of_staged(const TableMetadata& staged, std::span<const TableUpdate> updates) {
  TableCommit commit{
      .requirements = {AssertCreate{}},
      .updates = {AssignUuid{staged.uuid}, UpgradeFormatVersion{staged.format_version},
                  AddSchema{staged.current_schema()}, SetCurrentSchema{last_added_id}, AddSpec{staged.default_spec()},
                  SetDefaultSpec{last_added_id}, AddSortOrder{staged.default_sort_order()},
                  SetDefaultSortOrder{last_added_id}, SetLocation{staged.location}, SetProperties{staged.properties}}};
  commit.updates.append_range(updates);
  return commit;
}

std::string serialize(const CreateView& request) {
  JsonWriter out;
  out.begin_object();
  out.field("name", request.name);
  out.field("properties", request.properties);
  out.field("schema", request.schema);
  out.field("view-version", request.version);
  out.end_object();
  return std::move(out).take();
}

std::string serialize_replacement(const CreateView& request, const std::string& view_uuid) {
  json::Object parts = json::parse_stored(serialize(request)).value().as_object();
  parts["view-version"].as_object()["schema-id"] = last_added_id;
  return json::serialize(json::Object{
      {"requirements", json::Array{json::Object{{"type", "assert-view-uuid"}, {"uuid", view_uuid}}}},
      {"updates", json::Array{json::Object{{"action", AddSchema::action}, {"schema", parts["schema"]}},
                              json::Object{{"action", "add-view-version"}, {"view-version", parts["view-version"]}},
                              json::Object{{"action", "set-current-view-version"}, {"view-version-id", last_added_id}},
                              json::Object{{"action", SetProperties::action}, {"updates", parts["properties"]}}}}});
}

}  // namespace carbon::iceberg
