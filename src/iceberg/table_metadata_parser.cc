#include <algorithm>

#include "iceberg/encryption_key_json.h"
#include "iceberg/json_reader.h"
#include "iceberg/keyed_list.h"
#include "iceberg/partition_spec_json.h"
#include "iceberg/schema_json.h"
#include "iceberg/snapshot_json.h"
#include "iceberg/sort_order_json.h"
#include "iceberg/statistics_json.h"
#include "iceberg/syntax.h"
#include "iceberg/table_metadata_json.h"

namespace carbon::iceberg {
namespace {

Result<SnapshotLogEntry> parse_snapshot_log_entry(const json::Value& value) {
  JsonReader in(value, "a snapshot-log entry");
  return in.finish(SnapshotLogEntry{
      .timestamp_ms = in.required<std::int64_t>("timestamp-ms"),
      .snapshot_id = in.required<std::int64_t>("snapshot-id"),
      .unknown = in.rest(),
  });
}

Result<MetadataLogEntry> parse_metadata_log_entry(const json::Value& value) {
  JsonReader in(value, "a metadata-log entry");
  return in.finish(MetadataLogEntry{
      .timestamp_ms = in.required<std::int64_t>("timestamp-ms"),
      .file = in.required<std::string>("metadata-file"),
      .unknown = in.rest(),
  });
}

Result<SnapshotRefs> parse_refs(const json::Value& value) {
  CARBON_TRY(json::Fields::of(value, "refs"));
  SnapshotRefs refs;
  for (const auto& member : value.get_object()) {
    JsonReader in(member.value(), "a ref");
    CARBON_ASSIGN(refs[member.key()], in.finish(read_snapshot_ref(in)));
  }
  return refs;
}

/// Version 1 may have only the single `schema` and `partition-spec` that the lists replaced, and no sort order.
void read_layout(JsonReader& in, TableMetadata& table) {
  const bool lists_required = table.format_version > 1;
  if (const bool single = in.has("schema"); !single || lists_required || in.has("schemas")) {
    table.schemas = in.required_list("schemas", parse_schema);
    table.current_schema_id = in.required<std::int32_t>("current-schema-id");
  } else {
    table.schemas.push_back(in.required("schema", parse_schema));
    table.current_schema_id = table.schemas.front().id;
  }
  if (const bool single = in.has("partition-spec"); !single || lists_required || in.has("partition-specs")) {
    table.specs = in.required_list("partition-specs", parse_partition_spec);
    table.default_spec_id = in.required<std::int32_t>("default-spec-id");
  } else {
    table.specs.push_back({.fields = in.required_list("partition-spec", parse_partition_field)});
  }
  if (lists_required || in.has("sort-orders")) {
    table.sort_orders = in.required_list("sort-orders", parse_sort_order);
    table.default_sort_order_id = in.required<std::int32_t>("default-sort-order-id");
  } else {
    table.sort_orders.emplace_back();
  }
  for (PartitionSpec& spec : table.specs) number_by_position(spec);
  if (lists_required || in.has("last-partition-id")) {
    table.last_partition_id = in.required<std::int32_t>("last-partition-id");
  } else {
    for (const PartitionSpec& spec : table.specs) {
      for (const PartitionField& field : spec.fields) {
        table.last_partition_id = std::max(table.last_partition_id, field.id);
      }
    }
  }
}

/// Files from before refs have only `current-snapshot-id`.
void read_refs(JsonReader& in, TableMetadata& table) {
  if (in.has("refs")) table.refs = in.required("refs", parse_refs);
  const std::int64_t current_id = in.value_or("current-snapshot-id", no_snapshot_id);
  if (current_id != no_snapshot_id) {
    table.refs.try_emplace(std::string(main_branch), SnapshotRef{.snapshot_id = current_id});
  }
  if (const std::int64_t main_id = table.current_snapshot_id().value_or(no_snapshot_id); main_id != current_id) {
    in.fail(bad_request("The current-snapshot-id {} is not that of the branch main, {}", current_id, main_id));
  }
}

template <auto KeyMember, class T>
std::vector<T> last_of_each(std::vector<T> items) {
  return KeyedList<T, KeyMember>(std::move(items)).take();
}

}  // namespace

Result<TableMetadata> parse_table_metadata(const json::Value& value) {
  JsonReader in(value, "table metadata");
  TableMetadata table;
  CARBON_ASSIGN(table.format_version, in.finish(in.required<std::int32_t>("format-version")));
  CARBON_TRY(check_format_version(table.format_version));
  table.uuid = in.value_or<std::string>("table-uuid");
  table.location = normal_location(in.required<std::string>("location"));
  table.last_updated_ms = in.required<std::int64_t>("last-updated-ms");
  table.last_column_id = in.required<std::int32_t>("last-column-id");
  if (table.format_version >= 2) table.last_sequence_number = in.required<std::int64_t>("last-sequence-number");
  if (table.format_version >= 3) table.next_row_id = in.required<std::int64_t>("next-row-id");
  table.properties = in.value_or<Properties>("properties");
  read_layout(in, table);
  read_refs(in, table);
  table.snapshots = in.list("snapshots", parse_snapshot);
  table.snapshot_log = in.list("snapshot-log", parse_snapshot_log_entry);
  table.metadata_log = in.list("metadata-log", parse_metadata_log_entry);
  table.statistics = last_of_each<&StatisticsFile::snapshot_id>(in.list("statistics", parse_statistics_file));
  table.partition_statistics = last_of_each<&PartitionStatisticsFile::snapshot_id>(
      in.list("partition-statistics", parse_partition_statistics_file));
  table.encryption_keys = last_of_each<&EncryptionKey::id>(in.list("encryption-keys", parse_encryption_key));
  // An older version may leave these unread. Kept as unknown, they would one day be written twice.
  in.ignore({"last-sequence-number", "next-row-id", "current-schema-id", "default-spec-id", "default-sort-order-id"});
  table.unknown = in.rest();
  CARBON_TRY(in.status());
  CARBON_TRY(validate(table));
  return table;
}

}  // namespace carbon::iceberg
