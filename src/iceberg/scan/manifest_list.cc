#include "iceberg/scan/manifest_list.h"

#include <algorithm>
#include <utility>

#include "iceberg/avro/file.h"

namespace carbon::iceberg {
namespace {

using avro::Decoder;
using avro::Member;
using avro::Node;

constexpr std::size_t max_partition_fields = 4096;

FieldSummary read_summary(Decoder& in, const Node& type) {
  FieldSummary summary;
  in.fields(type, [&](const Member& field) {
    switch (field.id.value_or(-1)) {
      case 509: summary.contains_null = in.integer(*field.type) != 0; break;
      case 518: summary.contains_nan = in.integer(*field.type).transform([](std::int64_t n) { return n != 0; }); break;
      case 510: summary.lower = in.bytes(*field.type); break;
      case 511: summary.upper = in.bytes(*field.type); break;
      default: in.skip(*field.type);
    }
  });
  return summary;
}

Result<ListedManifest> read_listed(Decoder& in, const Node& type) {
  ListedManifest listed;
  std::optional<std::int64_t> spec_id;
  std::array<std::optional<std::int64_t>, 3> files;
  std::array<std::optional<std::int64_t>, 3> rows;
  std::int64_t content = 0;
  in.fields(type, [&](const Member& field) {
    switch (field.id.value_or(-1)) {
      case 500: listed.path = in.bytes(*field.type).value_or(""); break;
      case 501: listed.size_bytes = in.integer(*field.type).value_or(0); break;
      case 502: spec_id = in.integer(*field.type); break;
      case 503: listed.added_snapshot_id = in.integer(*field.type); break;
      case 504: files[1] = in.integer(*field.type); break;
      case 505: files[0] = in.integer(*field.type); break;
      case 506: files[2] = in.integer(*field.type); break;
      case 512: rows[1] = in.integer(*field.type); break;
      case 513: rows[0] = in.integer(*field.type); break;
      case 514: rows[2] = in.integer(*field.type); break;
      case 516: listed.min_sequence_number = in.integer(*field.type).value_or(0); break;
      case 515: listed.sequence_number = in.integer(*field.type).value_or(0); break;
      case 517: content = in.integer(*field.type).value_or(0); break;
      case 520: listed.first_row_id = in.integer(*field.type); break;
      case 507:
        in.items(*field.type, [&](const Node& item) {
          listed.partitions.push_back(read_summary(in, item));
          if (listed.partitions.size() > max_partition_fields) in.fail("a manifest has too many partition fields");
        });
        break;
      default: in.skip(*field.type);
    }
  });
  const auto is_count = [](std::optional<std::int64_t> n) { return n >= 0 && n <= INT32_MAX; };
  if (listed.path.empty() || !is_count(spec_id)) return bad_request("an entry has no path or no partition spec");
  if (content != 0 && content != 1) return bad_request("an entry has the unknown content {}", content);
  listed.spec_id = static_cast<std::int32_t>(*spec_id);
  listed.holds_deletes = content == 1;
  if (is_count(files[0]) && is_count(files[1])) listed.live_files = *files[0] + *files[1];
  if (std::ranges::all_of(files, is_count) && std::ranges::all_of(rows, [](auto n) { return n >= 0; }))
    listed.counts = {{*files[0], *files[1], *files[2]}, {*rows[0], *rows[1], *rows[2]}};
  return listed;
}

std::size_t memory_of(const ListedManifest& listed) {
  std::size_t bytes = (2 * sizeof(listed)) + listed.path.size() + (listed.partitions.capacity() * sizeof(FieldSummary));
  for (const FieldSummary& summary : listed.partitions) {
    bytes += (summary.lower ? summary.lower->size() : 0) + (summary.upper ? summary.upper->size() : 0);
  }
  return bytes;
}

}  // namespace

Result<ManifestList> parse_manifest_list(std::string_view bytes, std::size_t max_bytes) {
  CARBON_ASSIGN(const avro::File file, avro::File::open(bytes));
  ManifestList list{.size_bytes = std::ssize(bytes)};
  CARBON_TRY(file.read_records(max_bytes, [&](Decoder& in, const Node& schema) -> Result<void> {
    CARBON_ASSIGN(ListedManifest listed, read_listed(in, schema));
    list.memory_bytes += memory_of(listed);
    if (list.memory_bytes > max_bytes) return too_large("its entries take more than {} bytes", max_bytes);
    list.manifests.push_back(std::move(listed));
    return {};
  }));
  return list;
}

}  // namespace carbon::iceberg
