#include "iceberg/write/manifest_writer.h"

#include <algorithm>
#include <ranges>

#include "base/text.h"
#include "iceberg/partition_spec_json.h"
#include "iceberg/schema_json.h"
#include "iceberg/write/avro_fields.h"
#include "iceberg/write/partition.h"

namespace carbon::iceberg {
namespace {

using avro::append_bytes;
using avro::append_long;
using Part = ContentFile::Part;

struct MapField {
  Part part;
  std::int32_t id;
  std::int32_t key_id;
  std::string_view name;

  bool holds_bytes() const { return part == Part::lower_bounds || part == Part::upper_bounds; }
};
constexpr auto map_fields = std::to_array<MapField>({{Part::column_sizes, 108, 117, "column_sizes"},
                                                     {Part::value_counts, 109, 119, "value_counts"},
                                                     {Part::null_counts, 110, 121, "null_value_counts"},
                                                     {Part::nan_counts, 137, 138, "nan_value_counts"},
                                                     {Part::lower_bounds, 125, 126, "lower_bounds"},
                                                     {Part::upper_bounds, 128, 129, "upper_bounds"}});

/// Avro's names have only ASCII letters, digits and `_`. Readers go by the id.
std::string avro_name(const PartitionField& field) {
  const bool is_plain = std::ranges::all_of(field.name, [](char c) { return is_ascii_alnum(c) || c == '_'; }) &&
                        !field.name.empty() && !parse_integer(field.name.substr(0, 1));
  return is_plain ? field.name : fmt::format("_field_{}", field.id);
}

json::Object entry_schema(int version, const Layout& layout) {
  json::Array partition;
  for (const auto& [field, slot] : std::views::zip(layout.spec->fields, layout.slots))
    partition.push_back(optional_avro_field(field.id, avro_name(field), avro_type(slot.type, field.id)));
  json::Array file;
  if (version >= 2) file.push_back(avro_field(134, "content", "int"));
  file.insert(file.end(), {avro_field(100, "file_path", "string"), avro_field(101, "file_format", "string"),
                           avro_field(102, "partition", avro_record("r102", partition)),
                           avro_field(103, "record_count", "long"), avro_field(104, "file_size_in_bytes", "long")});
  if (version == 1) file.push_back(avro_field(105, "block_size_in_bytes", "long"));
  for (const MapField& map : map_fields)
    file.push_back(optional_avro_field(map.id, map.name, avro_map(map.key_id, map.holds_bytes() ? "bytes" : "long")));
  file.push_back(optional_avro_field(131, "key_metadata", "bytes"));
  file.push_back(optional_avro_field(132, "split_offsets", avro_list(133, "long")));
  if (version >= 2) file.push_back(optional_avro_field(135, "equality_ids", avro_list(136, "int")));
  file.push_back(optional_avro_field(140, "sort_order_id", "int"));
  if (version >= 3) file.push_back(optional_avro_field(142, "first_row_id", "long"));
  if (version >= 2) file.push_back(optional_avro_field(143, "referenced_data_file", "string"));
  if (version >= 3) file.push_back(optional_avro_field(144, "content_offset", "long"));
  if (version >= 3) file.push_back(optional_avro_field(145, "content_size_in_bytes", "long"));

  json::Array entry;
  entry.push_back(avro_field(0, "status", "int"));
  entry.push_back((version == 1 ? avro_field : optional_avro_field)(1, "snapshot_id", "long"));
  if (version >= 2) entry.push_back(optional_avro_field(3, "sequence_number", "long"));
  if (version >= 2) entry.push_back(optional_avro_field(4, "file_sequence_number", "long"));
  entry.push_back(avro_field(2, "data_file", avro_record("r2", file)));
  return avro_record("manifest_entry", entry);
}

/// Java binds the spec to the schema in the header, so that must have its sources.
const Schema& schema_with_sources(const TableMetadata& table, const PartitionSpec& spec) {
  const auto has_sources = [&](const Schema& schema) {
    const Result<SchemaIndex> index = SchemaIndex::of(schema);
    return index && std::ranges::all_of(spec.fields, [&](const auto& field) { return index->find(field.source_id); });
  };
  if (has_sources(table.current_schema())) return table.current_schema();
  const auto older = std::ranges::find_last_if(table.schemas, has_sources);
  return older.empty() ? table.current_schema() : older.front();
}

Properties header_of(const TableMetadata& table, const PartitionSpec& spec, bool holds_deletes) {
  const Schema& schema = schema_with_sources(table, spec);
  return {{"schema", to_json(schema)},
          {"schema-id", std::to_string(schema.id)},
          {"partition-spec", to_json(spec.fields)},
          {"partition-spec-id", std::to_string(spec.id)},
          {"format-version", std::to_string(table.format_version)},
          {"content", holds_deletes ? "deletes" : "data"}};
}

/// A packed list or map already has the form of an Avro block's items.
void append_items(std::string& out, std::string_view packed, const auto& skip_item) {
  append_long(out, packed.empty() ? 0 : 1);
  if (packed.empty()) return;
  std::int64_t count = 0;
  for (avro::Decoder in(packed); !in.at_end(); ++count) skip_item(in);
  append_long(out, count);
  out += packed;
  append_long(out, 0);
}

std::optional<std::string_view> unless_empty(std::string_view bytes) {
  return bytes.empty() ? std::nullopt : std::optional(bytes);
}

void append_details(std::string& out, const ContentFile& file, int version) {
  const auto skip_number = [](avro::Decoder& in) { in.read_long(); };
  for (const MapField& map : map_fields) {
    append_items(out, file.part(map.part), [&](avro::Decoder& in) {
      in.read_long();
      map.holds_bytes() ? void(in.read_bytes()) : skip_number(in);
    });
  }
  append_optional_bytes(out, unless_empty(file.part(Part::key_metadata)));
  append_items(out, file.part(Part::split_offsets), skip_number);
  if (version >= 2) append_items(out, file.part(Part::equality_ids), skip_number);
  append_optional(out, file.sort_order_id);
  if (version >= 3) append_optional(out, file.first_row_id);
  if (version >= 2) append_optional_bytes(out, unless_empty(file.part(Part::referenced_file)));
  if (version >= 3) append_optional(out, file.content_offset);
  if (version >= 3) append_optional(out, file.content_size);
}

}  // namespace

ManifestWriter::ManifestWriter(const TableMetadata& table, const Layout& layout, bool holds_deletes,
                               std::int64_t snapshot_id)
    : version_(table.format_version),
      layout_(layout),
      file_(entry_schema(version_, layout), header_of(table, *layout.spec, holds_deletes)),
      listed_{.spec_id = layout.spec->id,
              .holds_deletes = holds_deletes,
              .sequence_number = unassigned_sequence_number,
              .min_sequence_number = unassigned_sequence_number,
              .added_snapshot_id = snapshot_id,
              .counts = EntryCounts()},
      partitions_(layout.slots.size()) {}

Result<void> ManifestWriter::append_partition(std::string& out, const ContentFile& file) {
  CARBON_ASSIGN(const std::vector<Value> values, layout_.partition_of(file));
  for (const auto& [field, slot, value, seen] :
       std::views::zip(layout_.spec->fields, layout_.slots, values, partitions_)) {
    CARBON_TRY(check_partition_value(field, slot.type, value));
    append_optional(out, slot.type, value);
    seen.add(value);
  }
  return {};
}

Result<void> ManifestWriter::add(const ContentFile& file, EntryStatus status) {
  std::string out;
  append_long(out, std::to_underlying(status));
  const auto snapshot_id = status == EntryStatus::existing ? file.snapshot_id : listed_.added_snapshot_id;
  if (version_ == 1) {
    append_long(out, snapshot_id.value_or(no_snapshot_id));
  } else {
    append_optional(out, snapshot_id);
    append_optional(out, file.sequence_number);
    append_optional(out, file.file_sequence_number);
    append_long(out, std::to_underlying(file.content));
  }
  append_bytes(out, file.path());
  append_bytes(out, file.part(Part::format));
  CARBON_TRY(append_partition(out, file));
  append_long(out, file.record_count);
  append_long(out, file.size_bytes);
  if (version_ == 1) append_long(out, 67'108'864);  // required there, and read by nobody
  append_details(out, file, version_);
  file_.add(out);

  listed_.counts->add(status, file.record_count);
  if (status != EntryStatus::deleted && file.sequence_number)
    listed_.min_sequence_number = std::min(listed_.min_sequence_number, *file.sequence_number);
  return {};
}

std::vector<FieldSummary> ManifestWriter::summaries() const {
  std::vector<FieldSummary> all;
  for (const auto& [slot, seen] : std::views::zip(layout_.slots, partitions_)) {
    // Readers do not agree on the order of UUIDs, and a summary without bounds would say that all values are null.
    if (slot.type.kind == TypeKind::uuid && seen.lower != seen.upper) return {};
    FieldSummary& summary = all.emplace_back(seen.nulls > 0, seen.nans > 0);
    if (seen.lower.is_null()) continue;
    summary.lower = encode_value(slot.type, seen.lower);
    summary.upper = encode_value(slot.type, seen.upper);
  }
  return all;
}

std::pair<std::string, ListedManifest> ManifestWriter::finish() && {
  listed_.partitions = summaries();
  std::string bytes = std::move(file_).finish();
  listed_.size_bytes = std::ssize(bytes);
  listed_.live_files = listed_.counts->live_files();
  return {std::move(bytes), std::move(listed_)};
}

}  // namespace carbon::iceberg
