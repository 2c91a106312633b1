#include <algorithm>

#include "iceberg/common_update_json.h"
#include "iceberg/encryption_key_json.h"
#include "iceberg/json_reader.h"
#include "iceberg/partition_spec_json.h"
#include "iceberg/snapshot_json.h"
#include "iceberg/sort_order_json.h"
#include "iceberg/statistics_json.h"
#include "iceberg/table_commit.h"

namespace carbon::iceberg {
namespace {

TableUpdate read_update(JsonReader& in) {
  using Id = std::int32_t;
  using SnapshotId = std::int64_t;
  const auto action = in.required<std::string>("action");
  if (action == AddSnapshot::action) return AddSnapshot{in.required("snapshot", parse_snapshot)};
  if (action == RemoveSnapshots::action) return RemoveSnapshots{in.required<std::vector<SnapshotId>>("snapshot-ids")};
  if (action == SetSnapshotRef::action) {
    return SetSnapshotRef{in.required<std::string>("ref-name"), read_snapshot_ref(in)};
  }
  if (action == RemoveSnapshotRef::action) return RemoveSnapshotRef{in.required<std::string>("ref-name")};
  if (action == SetCurrentSchema::action) return SetCurrentSchema{in.required<Id>("schema-id")};
  if (action == RemoveSchemas::action) return RemoveSchemas{in.required<std::vector<Id>>("schema-ids")};
  if (action == AddSpec::action) return AddSpec{in.required("spec", parse_partition_spec)};
  if (action == SetDefaultSpec::action) return SetDefaultSpec{in.required<Id>("spec-id")};
  if (action == RemovePartitionSpecs::action) return RemovePartitionSpecs{in.required<std::vector<Id>>("spec-ids")};
  if (action == AddSortOrder::action) return AddSortOrder{in.required("sort-order", parse_sort_order)};
  if (action == SetDefaultSortOrder::action) return SetDefaultSortOrder{in.required<Id>("sort-order-id")};
  if (action == SetStatistics::action) return SetStatistics{in.required("statistics", parse_statistics_file)};
  if (action == RemoveStatistics::action) return RemoveStatistics{in.required<SnapshotId>("snapshot-id")};
  if (action == SetPartitionStatistics::action) {
    return SetPartitionStatistics{in.required("partition-statistics", parse_partition_statistics_file)};
  }
  if (action == RemovePartitionStatistics::action) {
    return RemovePartitionStatistics{in.required<SnapshotId>("snapshot-id")};
  }
  if (action == AddEncryptionKey::action) return AddEncryptionKey{in.required("encryption-key", parse_encryption_key)};
  if (action == RemoveEncryptionKey::action) return RemoveEncryptionKey{in.required<std::string>("key-id")};
  return read_common_update<TableUpdate>(in, action);
}

TableRequirement read_requirement(JsonReader& in) {
  const auto type = in.required<std::string>("type");
  const auto id = [&](std::string_view key) { return in.required<std::int32_t>(key); };
  if (type == "assert-create") return AssertCreate{};
  if (type == "assert-table-uuid") return AssertTableUuid{in.required<std::string>("uuid")};
  if (type == "assert-ref-snapshot-id") {
    return AssertRefSnapshotId{in.required<std::string>("ref"), in.optional<std::int64_t>("snapshot-id")};
  }
  if (type == "assert-last-assigned-field-id") return AssertLastAssignedFieldId{id("last-assigned-field-id")};
  if (type == "assert-current-schema-id") return AssertCurrentSchemaId{id("current-schema-id")};
  if (type == "assert-last-assigned-partition-id") {
    return AssertLastAssignedPartitionId{id("last-assigned-partition-id")};
  }
  if (type == "assert-default-spec-id") return AssertDefaultSpecId{id("default-spec-id")};
  if (type == "assert-default-sort-order-id") return AssertDefaultSortOrderId{id("default-sort-order-id")};
  in.fail(bad_request("Unknown table requirement \"{}\"", type));
  return {};
}

Result<TableUpdate> parse_update(const json::Value& value) {
  JsonReader in(value, "an update");
  return in.finish(read_update(in));
}

Result<TableRequirement> parse_requirement(const json::Value& value) {
  JsonReader in(value, "a requirement");
  return in.finish(read_requirement(in));
}

bool is_create(const TableRequirement& requirement) { return std::holds_alternative<AssertCreate>(requirement); }

}  // namespace

bool TableCommit::creates() const { return std::ranges::any_of(requirements, is_create); }

Result<TableCommit> parse_table_commit(const json::Value& request) {
  JsonReader in(request, "a commit");
  TableCommit commit{.requirements = in.list("requirements", parse_requirement),
                     .updates = in.list("updates", parse_update)};
  if (commit.creates() && !std::ranges::all_of(commit.requirements, is_create)) {
    in.fail(bad_request("A commit with assert-create can have no other requirement"));
  }
  return in.finish(std::move(commit));
}

}  // namespace carbon::iceberg
