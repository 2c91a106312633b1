#include "iceberg/scan/manifest.h"

#include <bit>
#include <utility>

#include "base/text.h"
#include "iceberg/avro/file.h"
#include "iceberg/partition_spec.h"
#include "iceberg/syntax.h"

namespace carbon::iceberg {
namespace {

using avro::Decoder;
using avro::Kind;
using avro::Member;
using avro::Node;
using Part = ContentFile::Part;

static_assert(std::endian::native == std::endian::little);

enum class Holds : bool { counts, bytes };

/// Reads entries one after another, by the specification's field ids.
class EntryReader {
 public:
  /// Nothing for a file that the manifest marks as deleted.
  Result<std::optional<ContentFile>> read(Decoder& in, const Node& type) {
    for (std::string& each : parts_) each.clear();
    ContentFile file;
    std::optional<std::int64_t> status;
    content_ = 0;
    record_count_ = size_bytes_ = std::nullopt;
    in.fields(type, [&](const Member& field) {
      switch (field.id.value_or(-1)) {
        case 0: status = in.integer(*field.type); break;
        case 1: file.snapshot_id = in.integer(*field.type); break;
        case 2: in.fields(*field.type, [&](const Member& inner) { read_field(in, inner, file); }); break;
        case 3: file.sequence_number = in.integer(*field.type); break;
        case 4: file.file_sequence_number = in.integer(*field.type); break;
        default: in.skip(*field.type);
      }
    });
    if (status < 0 || status > 2) return bad_request("an entry has no known status");
    if (status == 2) return std::nullopt;
    if (content_ < 0 || content_ > 2) return bad_request("a file has the unknown content {}", content_);
    if (part(Part::path).empty() || part(Part::format).empty() || !record_count_ || !size_bytes_) {
      return bad_request("a file lacks its path, format, record count or size");
    }
    if (!is_utf8(part(Part::path)) || !is_utf8(part(Part::format))) return bad_request("a file's name is not UTF-8");
    file.is_added = status == 1;
    file.content = static_cast<Content>(content_);
    file.record_count = *record_count_;
    file.size_bytes = *size_bytes_;
    file.pack(parts_);
    return file;
  }

  std::size_t partition_fields = 0;  ///< of the last entry

 private:
  std::string& part(Part which) { return parts_[std::to_underlying(which)]; }

  void read_field(Decoder& in, const Member& field, ContentFile& file) {
    const Node& type = *field.type;
    switch (field.id.value_or(-1)) {
      case 100: part(Part::path) = in.bytes(type).value_or(""); break;
      case 101: part(Part::format) = in.bytes(type).value_or(""); break;
      case 102: read_partition(in, type); break;
      case 103: record_count_ = in.integer(type); break;
      case 104: size_bytes_ = in.integer(type); break;
      case 108: read_map(in, type, 117, Holds::counts, part(Part::column_sizes)); break;
      case 109: read_map(in, type, 119, Holds::counts, part(Part::value_counts)); break;
      case 110: read_map(in, type, 121, Holds::counts, part(Part::null_counts)); break;
      case 125: read_map(in, type, 126, Holds::bytes, part(Part::lower_bounds)); break;
      case 128: read_map(in, type, 129, Holds::bytes, part(Part::upper_bounds)); break;
      case 131: part(Part::key_metadata) = in.bytes(type).value_or(""); break;
      case 132: read_list(in, type, part(Part::split_offsets)); break;
      case 134: content_ = in.integer(type).value_or(0); break;
      case 135: read_list(in, type, part(Part::equality_ids)); break;
      case 137: read_map(in, type, 138, Holds::counts, part(Part::nan_counts)); break;
      case 140: file.sort_order_id = in.integer(type); break;
      case 142: file.first_row_id = in.integer(type); break;
      case 143: part(Part::referenced_file) = in.bytes(type).value_or(""); break;
      case 144: file.content_offset = in.integer(type); break;
      case 145: file.content_size = in.integer(type); break;
      default: in.skip(type);
    }
  }

  static void read_list(Decoder& in, const Node& type, std::string& out) {
    in.items(type, [&](const Node& item) {
      if (const auto number = in.integer(item)) avro::append_long(out, *number);
    });
  }

  /// The id of a map's values is the one after that of its keys.
  static void read_map(Decoder& in, const Node& type, std::int32_t key_id, Holds holds, std::string& out) {
    in.items(type, [&](const Node& pair) {
      std::optional<std::int64_t> key;
      std::optional<std::int64_t> count;
      std::optional<std::string_view> bytes;
      in.fields(pair, [&](const Member& field) {
        if (field.id == key_id) {
          key = in.integer(*field.type);
        } else if (field.id != key_id + 1) {
          in.skip(*field.type);
        } else if (holds == Holds::counts) {
          count = in.integer(*field.type);
        } else {
          bytes = in.bytes(*field.type);
        }
      });
      if (!key || (!count && !bytes)) return;
      avro::append_long(out, *key);
      count ? avro::append_long(out, *count) : avro::append_bytes(out, *bytes);
    });
  }

  void read_partition(Decoder& in, const Node& type) {
    std::string& out = part(Part::partition);
    std::int32_t by_position = first_partition_field_id;
    partition_fields = 0;
    in.fields(type, [&](const Member& field) {
      ++partition_fields;
      const std::int32_t id = field.id.value_or(by_position++);
      const Node& taken = in.resolve(*field.type);
      if (taken.kind == Kind::null) return;
      avro::append_long(out, id);
      if (taken.kind == Kind::int32 || taken.kind == Kind::int64) {
        const auto bytes = std::bit_cast<std::array<char, 8>>(in.read_long());
        avro::append_bytes(out, {bytes.data(), taken.kind == Kind::int32 ? 4U : 8U});
      } else if (taken.kind == Kind::float32 || taken.kind == Kind::float64) {
        avro::append_bytes(out, in.take(taken.kind == Kind::float32 ? 4 : 8));
      } else {
        avro::append_bytes(out, taken.kind == Kind::boolean ? in.take(1) : in.bytes(taken).value_or(""));
      }
    });
  }

  ContentFile::Parts parts_;
  std::int64_t content_ = 0;
  std::optional<std::int64_t> record_count_;
  std::optional<std::int64_t> size_bytes_;
};

}  // namespace

Result<Manifest> parse_manifest(std::string_view bytes, std::size_t max_bytes) {
  CARBON_ASSIGN(const avro::File avro, avro::File::open(bytes));
  Manifest manifest{.spec_id = avro.property("partition-spec-id").and_then(parse_count).value_or(0),
                    .size_bytes = std::ssize(bytes)};
  EntryReader reader;
  CARBON_TRY(avro.read_records(max_bytes, [&](Decoder& in, const Node& schema) -> Result<void> {
    CARBON_ASSIGN(std::optional<ContentFile> file, reader.read(in, schema));
    if (!file) return {};
    manifest.memory_bytes += file->memory_bytes();
    if (manifest.memory_bytes > max_bytes) return too_large("its entries take more than {} bytes", max_bytes);
    manifest.files.push_back(*std::move(file));
    return {};
  }));
  manifest.files.shrink_to_fit();
  manifest.partition_fields = reader.partition_fields;
  return manifest;
}

std::vector<ContentFile> entries_of(const ListedManifest& listed, const Manifest& manifest) {
  std::vector<ContentFile> entries = manifest.files;
  // Unsigned, since the counts are a client's, and their sum may wrap.
  auto next_row_id = static_cast<std::uint64_t>(listed.first_row_id.value_or(0));
  for (ContentFile& entry : entries) {
    if (!entry.snapshot_id) entry.snapshot_id = listed.added_snapshot_id;
    if (!entry.file_sequence_number && (entry.is_added || !entry.sequence_number))
      entry.file_sequence_number = listed.sequence_number;
    if (!entry.sequence_number) entry.sequence_number = listed.sequence_number;
    if (!listed.first_row_id || entry.first_row_id) continue;
    entry.first_row_id = static_cast<std::int64_t>(next_row_id);
    next_row_id += static_cast<std::uint64_t>(entry.record_count);
  }
  return entries;
}

}  // namespace carbon::iceberg
