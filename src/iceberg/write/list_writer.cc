#include "iceberg/write/list_writer.h"

#include "iceberg/avro/writer.h"
#include "iceberg/write/avro_fields.h"

namespace carbon::iceberg {
namespace {

json::Object list_schema(int version) {
  json::Array fields{avro_field(500, "manifest_path", "string"), avro_field(501, "manifest_length", "long"),
                     avro_field(502, "partition_spec_id", "int")};
  if (version >= 2) {
    fields.insert(fields.end(), {avro_field(517, "content", "int"), avro_field(515, "sequence_number", "long"),
                                 avro_field(516, "min_sequence_number", "long")});
  }
  const json::Array summary{
      avro_field(509, "contains_null", "boolean"), optional_avro_field(518, "contains_nan", "boolean"),
      optional_avro_field(510, "lower_bound", "bytes"), optional_avro_field(511, "upper_bound", "bytes")};
  fields.insert(fields.end(),
                {avro_field(503, "added_snapshot_id", "long"), avro_field(504, "added_files_count", "int"),
                 avro_field(505, "existing_files_count", "int"), avro_field(506, "deleted_files_count", "int"),
                 avro_field(512, "added_rows_count", "long"), avro_field(513, "existing_rows_count", "long"),
                 avro_field(514, "deleted_rows_count", "long"),
                 optional_avro_field(507, "partitions", avro_list(508, avro_record("r508", summary)))});
  if (version >= 3) fields.push_back(optional_avro_field(520, "first_row_id", "long"));
  return avro_record("manifest_file", fields);
}

void append_summaries(std::string& out, const std::vector<FieldSummary>& summaries) {
  avro::append_long(out, summaries.empty() ? 0 : 1);
  if (summaries.empty()) return;
  avro::append_long(out, std::ssize(summaries));
  for (const FieldSummary& summary : summaries) {
    out += static_cast<char>(summary.contains_null);
    append_optional(out, {TypeKind::boolean},
                    summary.contains_nan ? Value(Int128{*summary.contains_nan ? 1 : 0}) : Value());
    append_optional_bytes(out, summary.lower);
    append_optional_bytes(out, summary.upper);
  }
  avro::append_long(out, 0);
}

}  // namespace

std::string write_manifest_list(int format_version, const Snapshot& snapshot,
                                std::span<const ListedManifest> manifests) {
  Properties header{{"snapshot-id", std::to_string(snapshot.id)},
                    {"parent-snapshot-id", snapshot.parent_id ? std::to_string(*snapshot.parent_id) : "null"},
                    {"format-version", std::to_string(format_version)}};
  if (format_version >= 2) header["sequence-number"] = std::to_string(snapshot.sequence_number);
  if (snapshot.first_row_id) header["first-row-id"] = std::to_string(*snapshot.first_row_id);
  avro::Writer file(list_schema(format_version), header);
  for (const ListedManifest& listed : manifests) {
    std::string out;
    const auto append = [&](std::initializer_list<std::int64_t> numbers) {
      for (const std::int64_t number : numbers) avro::append_long(out, number);
    };
    avro::append_bytes(out, listed.path);
    append({listed.size_bytes, listed.spec_id.value()});
    if (format_version >= 2) append({listed.holds_deletes ? 1 : 0, listed.sequence_number, listed.min_sequence_number});
    const auto& [files, rows] = listed.counts.value();
    append({listed.added_snapshot_id.value_or(snapshot.id), files[1], files[0], files[2], rows[1], rows[0], rows[2]});
    append_summaries(out, listed.partitions);
    if (format_version >= 3) append_optional(out, listed.first_row_id);
    file.add(out);
  }
  return std::move(file).finish();
}

}  // namespace carbon::iceberg
