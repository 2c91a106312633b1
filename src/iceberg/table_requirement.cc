
#include "iceberg/table_requirement.h"

#include "base/text.h"

namespace carbon::iceberg {
namespace {

// Iceberg's compatibility kit matches on how these messages start.

Result<void> check_unchanged(std::string_view what, std::int32_t expected, std::int32_t found) {
  if (expected == found) return {};
  return commit_failed("Requirement failed: {} changed: expected id {}, found {}", what, expected, found);
}

Result<void> check(const TableMetadata&, const AssertCreate&) {
  return commit_failed("Requirement failed: table already exists");
}

Result<void> check(const TableMetadata& table, const AssertTableUuid& expected) {
  if (equal_ignoring_case(table.uuid, expected.uuid)) return {};
  return commit_failed("Requirement failed: UUID does not match: expected {}, found {}", expected.uuid, table.uuid);
}

Result<void> check(const TableMetadata& table, const AssertRefSnapshotId& expected) {
  const auto found = table.refs.find(expected.ref);
  if (found == table.refs.end()) {
    if (!expected.snapshot_id) return {};
    return commit_failed("Requirement failed: branch or tag {} is missing: expected id {}", expected.ref,
                         *expected.snapshot_id);
  }
  const SnapshotRef& ref = found->second;
  if (expected.snapshot_id == ref.snapshot_id) return {};
  if (!expected.snapshot_id) {
    return commit_failed("Requirement failed: {} {} was created concurrently", ref.type_name(), expected.ref);
  }
  return commit_failed("Requirement failed: {} {} has changed: expected id {}, found {}", ref.type_name(), expected.ref,
                       *expected.snapshot_id, ref.snapshot_id);
}

Result<void> check(const TableMetadata& table, const AssertLastAssignedFieldId& expected) {
  return check_unchanged("last assigned field id", expected.id, table.last_column_id);
}

Result<void> check(const TableMetadata& table, const AssertCurrentSchemaId& expected) {
  return check_unchanged("current schema", expected.id, table.current_schema_id);
}

Result<void> check(const TableMetadata& table, const AssertLastAssignedPartitionId& expected) {
  return check_unchanged("last assigned partition id", expected.id, table.last_partition_id);
}

Result<void> check(const TableMetadata& table, const AssertDefaultSpecId& expected) {
  return check_unchanged("default partition spec", expected.id, table.default_spec_id);
}

Result<void> check(const TableMetadata& table, const AssertDefaultSortOrderId& expected) {
  return check_unchanged("default sort order", expected.id, table.default_sort_order_id);
}

}  // namespace

Result<void> check_requirements(const TableMetadata* current, std::span<const TableRequirement> requirements) {
  for (const TableRequirement& requirement : requirements) {
    if (current != nullptr) {
      CARBON_TRY(std::visit([&](const auto& expected) { return check(*current, expected); }, requirement));
    } else if (!std::holds_alternative<AssertCreate>(requirement)) {
      return commit_failed("Requirement failed: table does not exist");
    }
  }
  return {};
}

AssertRefSnapshotId assert_unmoved(const TableMetadata& table, const std::string& ref) {
  const auto found = table.refs.find(ref);
  return {ref, found != table.refs.end() ? std::optional(found->second.snapshot_id) : std::nullopt};
}

}  // namespace carbon::iceberg
