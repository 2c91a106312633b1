
#include "iceberg/snapshot_json.h"

namespace carbon::iceberg {

Result<Snapshot> parse_snapshot(const json::Value& value) {
  JsonReader in(value, "a snapshot");
  auto summary = in.value_or<Properties>("summary");
  summary.try_emplace("operation", "overwrite");
  Snapshot snapshot{
      .id = in.required<std::int64_t>("snapshot-id"),
      .parent_id = in.optional<std::int64_t>("parent-snapshot-id"),
      .sequence_number = in.value_or<std::int64_t>("sequence-number"),
      .timestamp_ms = in.required<std::int64_t>("timestamp-ms"),
      .manifest_list = in.value_or<std::string>("manifest-list"),
      .manifests = in.optional<std::vector<std::string>>("manifests"),
      .summary = summary,
      .schema_id = in.optional<std::int32_t>("schema-id"),
      .first_row_id = in.optional<std::int64_t>("first-row-id"),
      .added_rows = in.optional<std::int64_t>("added-rows"),
      .key_id = in.optional<std::string>("key-id"),
      .unknown = in.rest(),
  };
  if (!snapshot.manifest_list.empty()) snapshot.manifests.reset();
  return in.finish(std::move(snapshot));
}

SnapshotRef read_snapshot_ref(JsonReader& in) {
  return {
      .snapshot_id = in.required<std::int64_t>("snapshot-id"),
      .is_tag = in.choice("type", "branch", "tag"),
      .min_snapshots_to_keep = in.optional<std::int32_t>("min-snapshots-to-keep"),
      .max_snapshot_age_ms = in.optional<std::int64_t>("max-snapshot-age-ms"),
      .max_ref_age_ms = in.optional<std::int64_t>("max-ref-age-ms"),
      .unknown = in.rest(),
  };
}

void write(JsonWriter& out, const Snapshot& snapshot) {
  out.begin_object();
  // Format version 1 has no such field, and later versions read its absence as 0.
  if (snapshot.sequence_number != 0) out.field("sequence-number", snapshot.sequence_number);
  out.field("snapshot-id", snapshot.id);
  out.field("parent-snapshot-id", snapshot.parent_id);
  out.field("timestamp-ms", snapshot.timestamp_ms);
  out.key("summary");
  out.raw(snapshot.summary.text());
  if (!snapshot.manifest_list.empty()) out.field("manifest-list", snapshot.manifest_list);
  out.field("manifests", snapshot.manifests);
  out.field("schema-id", snapshot.schema_id);
  out.field("first-row-id", snapshot.first_row_id);
  out.field("added-rows", snapshot.added_rows);
  out.field("key-id", snapshot.key_id);
  out.end_object(snapshot.unknown);
}

void write(JsonWriter& out, const SnapshotRef& ref) {
  out.begin_object();
  out.field("snapshot-id", ref.snapshot_id);
  out.field("type", ref.type_name());
  out.field("min-snapshots-to-keep", ref.min_snapshots_to_keep);
  out.field("max-snapshot-age-ms", ref.max_snapshot_age_ms);
  out.field("max-ref-age-ms", ref.max_ref_age_ms);
  out.end_object(ref.unknown);
}

}  // namespace carbon::iceberg
