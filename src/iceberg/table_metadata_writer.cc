#include <set>

#include "iceberg/encryption_key_json.h"
#include "iceberg/json_writer.h"
#include "iceberg/partition_spec_json.h"
#include "iceberg/schema_json.h"
#include "iceberg/snapshot_json.h"
#include "iceberg/sort_order_json.h"
#include "iceberg/statistics_json.h"
#include "iceberg/table_metadata_json.h"

namespace carbon::iceberg {
namespace {

void write_layout(JsonWriter& out, const TableMetadata& table) {
  if (table.format_version == 1) {
    out.field("schema", table.current_schema());
    out.field("partition-spec", table.default_spec().fields);
  }
  out.field("last-column-id", table.last_column_id);
  out.field("current-schema-id", table.current_schema_id);
  out.field("schemas", table.schemas);
  out.field("default-spec-id", table.default_spec_id);
  out.field("partition-specs", table.specs);
  out.field("last-partition-id", table.last_partition_id);
  out.field("default-sort-order-id", table.default_sort_order_id);
  out.field("sort-orders", table.sort_orders);
}

void write_snapshots(JsonWriter& out, const TableMetadata& table, Snapshots which) {
  // Older readers need -1 for "none". Version 3 has null instead, which readers treat like a missing field.
  if (const auto id = table.current_snapshot_id(); id || table.format_version < 3) {
    out.field("current-snapshot-id", id.value_or(no_snapshot_id));
  }
  std::set<std::int64_t> referenced;
  out.key("refs");
  out.begin_object();
  for (const auto& [name, ref] : table.refs) {
    out.field(name, ref);
    if (which == Snapshots::refs) referenced.insert(ref.snapshot_id);
  }
  out.end_object();
  out.key("snapshots");
  out.begin_array();
  for (const Snapshot& snapshot : table.snapshots) {
    if (which == Snapshots::all || referenced.contains(snapshot.id)) write(out, snapshot);
  }
  out.end_array();
}

}  // namespace

std::string serialize(const TableMetadata& table, Snapshots snapshots) {
  constexpr std::size_t usual_snapshot_bytes = 768;
  JsonWriter out(usual_snapshot_bytes *
                 (2 + (snapshots == Snapshots::all ? table.snapshots.size() : table.refs.size())));
  out.begin_object();
  out.field("format-version", table.format_version);
  if (!table.uuid.empty()) out.field("table-uuid", table.uuid);
  out.field("location", table.location);
  out.field("last-updated-ms", table.last_updated_ms);
  if (table.format_version >= 2) out.field("last-sequence-number", table.last_sequence_number);
  if (table.format_version >= 3) out.field("next-row-id", table.next_row_id);
  write_layout(out, table);
  out.field("properties", table.properties);
  write_snapshots(out, table, snapshots);
  out.field("statistics", table.statistics);
  out.field("partition-statistics", table.partition_statistics);
  if (!table.encryption_keys.empty()) out.field("encryption-keys", table.encryption_keys);
  out.log("snapshot-log", table.snapshot_log, "snapshot-id", &SnapshotLogEntry::snapshot_id);
  out.log("metadata-log", table.metadata_log, "metadata-file", &MetadataLogEntry::file);
  out.end_object(table.unknown);
  return std::move(out).take();
}

}  // namespace carbon::iceberg
