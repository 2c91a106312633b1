#include "iceberg/table_metadata.h"

#include <algorithm>

#include "iceberg/by_id.h"
#include "iceberg/schema_index.h"
#include "iceberg/syntax.h"

namespace carbon::iceberg {
namespace {

Result<void> check_against_current_schema(const TableMetadata& table, const SchemaIndex& schema) {
  for (const PartitionSpec& spec : table.specs) CARBON_TRY(check_readable(spec, schema));
  CARBON_TRY(check_writable(table.default_spec(), schema));
  return check_writable(table.default_sort_order(), schema);
}

template <class T>
Result<void> check_ids(const std::vector<T>& items, std::int32_t current_id, std::string_view what) {
  CARBON_TRY(distinct_ids(items, what));
  if (find_by_id(items, current_id) != nullptr) return {};
  return bad_request("Cannot find the table's current {}, which has the id {}", what, current_id);
}

Result<void> check_layout(const TableMetadata& table) {
  CARBON_TRY(check_ids(table.schemas, table.current_schema_id, "schema"));
  CARBON_TRY(check_ids(table.specs, table.default_spec_id, "partition spec"));
  CARBON_TRY(check_ids(table.sort_orders, table.default_sort_order_id, "sort order"));
  for (const SortOrder& order : table.sort_orders) {
    if (order.fields.empty() != (order.id == unsorted_order_id)) {
      return bad_request("Invalid sort order {}: the id 0 is for the order without fields, and only for it", order.id);
    }
  }
  for (const Schema& schema : table.schemas) {
    CARBON_ASSIGN(const SchemaIndex index, SchemaIndex::of(schema));
    CARBON_TRY(index.check_for_table(table.format_version));
    if (schema.id == table.current_schema_id) CARBON_TRY(check_against_current_schema(table, index));
  }
  return {};
}

Result<void> check_snapshots(const TableMetadata& table) {
  if (table.last_sequence_number < 0 || table.next_row_id < 0) {
    return bad_request("A table's last-sequence-number and next-row-id cannot be negative");
  }
  if (table.format_version == 1 && table.last_sequence_number != 0) {
    return bad_request("Sequence numbers must be 0 in v1, not {}", table.last_sequence_number);
  }
  for (const Snapshot& snapshot : table.snapshots) {
    CARBON_TRY(validate(snapshot));
    if (snapshot.sequence_number > table.last_sequence_number) {
      return bad_request("Snapshot {} has the sequence number {}, above the table's last-sequence-number {}",
                         snapshot.id, snapshot.sequence_number, table.last_sequence_number);
    }
  }
  CARBON_ASSIGN(const std::vector<std::int64_t> ids, distinct_ids(table.snapshots, "snapshot"));
  for (const auto& [name, ref] : table.refs) {
    CARBON_TRY(validate(name, ref));
    if (!std::ranges::binary_search(ids, ref.snapshot_id)) {
      return bad_request("The {} {} names the unknown snapshot {}", ref.type_name(), name, ref.snapshot_id);
    }
  }
  return {};
}

template <class Entry>
Result<void> check_time_order(const std::vector<Entry>& log, std::int64_t last_updated_ms, std::string_view name) {
  std::int64_t previous_ms = 0;
  for (const Entry& entry : log) {
    if (entry.timestamp_ms < 0 || entry.timestamp_ms < previous_ms - clock_tolerance_ms) {
      return bad_request("The {} is not in time order: {} follows {}", name, entry.timestamp_ms, previous_ms);
    }
    previous_ms = entry.timestamp_ms;
  }
  if (last_updated_ms < previous_ms - clock_tolerance_ms) {
    return bad_request("The last-updated-ms {} is before the last entry of the {}, at {}", last_updated_ms, name,
                       previous_ms);
  }
  return {};
}

}  // namespace

std::optional<std::int64_t> TableMetadata::current_snapshot_id() const {
  const auto ref = refs.find(main_branch);
  if (ref == refs.end()) return std::nullopt;
  return ref->second.snapshot_id;
}

const Snapshot* TableMetadata::current_snapshot() const {
  const std::optional<std::int64_t> id = current_snapshot_id();
  return id ? find_snapshot(*id) : nullptr;
}

const Snapshot* TableMetadata::head_of(std::string_view ref) const {
  const auto found = refs.find(ref);
  return found != refs.end() ? find_snapshot(found->second.snapshot_id) : nullptr;
}

const Snapshot* TableMetadata::find_snapshot(std::int64_t id) const { return find_by_id(snapshots, id); }
const Schema& TableMetadata::current_schema() const { return *find_by_id(schemas, current_schema_id); }
const PartitionSpec& TableMetadata::default_spec() const { return *find_by_id(specs, default_spec_id); }
const SortOrder& TableMetadata::default_sort_order() const { return *find_by_id(sort_orders, default_sort_order_id); }

Result<void> check_format_version(int format_version) {
  if (format_version >= 1 && format_version <= max_format_version) return {};
  return bad_request("Unsupported format version: v{} (supported: v1 to v{})", format_version, max_format_version);
}

Result<void> validate(const TableMetadata& table) {
  CARBON_TRY(check_format_version(table.format_version));
  if (!is_uuid(table.uuid) && (table.format_version > 1 || !table.uuid.empty())) {
    return bad_request("The table-uuid must be a UUID, not \"{}\"", table.uuid);
  }
  if (table.location.empty()) return bad_request("A table needs a location");
  if (table.last_updated_ms < 0) return bad_request("A table's last-updated-ms cannot be negative");
  CARBON_TRY(check_layout(table));
  CARBON_TRY(check_snapshots(table));
  CARBON_TRY(check_time_order(table.snapshot_log, table.last_updated_ms, "snapshot-log"));
  return check_time_order(table.metadata_log, table.last_updated_ms, "metadata-log");
}

}  // namespace carbon::iceberg
