// The input is a manifest or a manifest list. What can be read of it is planned and written again, for a table of
// many types and specs.

#include "base/limits.h"
#include "base/text.h"
#include "fuzzer.h"
#include "iceberg/scan/manifest.h"
#include "iceberg/scan/pruning.h"
#include "iceberg/scan/task_page.h"
#include "iceberg/table_creation.h"
#include "iceberg/write/manifest_writer.h"

namespace carbon::fuzz {
namespace {

using namespace iceberg;

constexpr std::size_t max_bytes = 1 * mib;

constexpr std::string_view create_request = R"json({"name": "t",
  "schema": {"type": "struct", "fields": [
    {"id": 1, "name": "id", "type": "long", "required": false},
    {"id": 2, "name": "s", "type": "string", "required": false},
    {"id": 3, "name": "d", "type": "double", "required": false},
    {"id": 4, "name": "u", "type": "uuid", "required": false},
    {"id": 5, "name": "n", "type": "decimal(38, 2)", "required": false},
    {"id": 6, "name": "at", "type": "timestamptz", "required": false},
    {"id": 7, "name": "day", "type": "date", "required": false},
    {"id": 8, "name": "t", "type": "time", "required": false}]},
  "partition-spec": {"fields": [
    {"source-id": 1, "name": "id", "transform": "identity"}, {"source-id": 2, "name": "p", "transform": "truncate[2]"},
    {"source-id": 3, "name": "d", "transform": "identity"}, {"source-id": 4, "name": "u", "transform": "identity"},
    {"source-id": 5, "name": "n", "transform": "identity"}, {"source-id": 6, "name": "at", "transform": "identity"},
    {"source-id": 7, "name": "day", "transform": "identity"}, {"source-id": 8, "name": "t", "transform": "identity"}]}
})json";

constexpr std::string_view scan_request = R"({"stats-fields": ["id", "s", "n"], "filter": {"type": "or",
  "left": {"type": "and", "left": {"type": "in", "term": "id", "values": [1, 5]},
                          "right": {"type": "not-starts-with", "term": "s", "value": "ab"}},
  "right": {"type": "or", "left": {"type": "is-nan", "term": "d"},
                          "right": {"type": "gt", "term": "n", "value": "1.50"}}}})";

const TableMetadata& the_table() {
  static const TableMetadata table =
      new_table_metadata(parse_create_table(json::parse_stored(create_request).value()).value(),
                         "11111111-1111-4111-8111-111111111111", "s3://b/t", 1)
          .value();
  return table;
}

const Scan& the_scan() {
  static const Scan scan = parse_scan(the_table(), json::parse_stored(scan_request).value()).value();
  return scan;
}

void plan(const Manifest& manifest, const Layout& layout) {
  DeleteIndex deletes(the_scan());
  TaskPage page(the_scan(), NullPartitions::written);
  for (const ContentFile& file : manifest.files) {
    std::ignore = layout.may_hold(file);
    std::ignore = columns_may_match(the_scan().filter.expression, file);
    Result<std::vector<Value>> partition = layout.partition_of(file);
    if (!partition) continue;
    const PlannedFile planned{&file, &layout, *std::move(partition), file.sequence_number.value_or(0)};
    if (file.content != Content::data) {
      std::ignore = deletes.add(planned);
    } else if (const auto found = deletes.find(planned); found && page.bytes() < max_bytes) {
      page.add(planned, *found);
    }
  }
  require(json::parse_stored(concat("{", page.take(), "}")).has_value(), "a page is JSON");
}

void write_again(const Manifest& manifest, const Layout& layout) {
  ManifestWriter writer(the_table(), layout, false, 1);
  std::vector<std::string_view> written;
  for (const ContentFile& file : manifest.files) {
    if (writer.add(file, EntryStatus::existing)) written.push_back(file.path());
  }
  const Result<Manifest> again = parse_manifest(std::move(writer).finish().first, 16 * max_bytes);
  require(again && std::ranges::equal(again->files, written, {}, &ContentFile::path), "a manifest reads back");
}

}  // namespace

void run(std::string_view input) {
  const Layout& layout = the_scan().layouts.begin()->second;
  if (const Result<Manifest> manifest = parse_manifest(input, max_bytes)) {
    require(manifest->memory_bytes <= max_bytes, "a manifest stays within its limit");
    plan(*manifest, layout);
    write_again(*manifest, layout);
  }
  if (const Result<ManifestList> list = parse_manifest_list(input, max_bytes)) {
    for (const ListedManifest& each : list->manifests)
      std::ignore = summaries_may_match(layout.filter, *layout.spec, each);
  }
}

}  // namespace carbon::fuzz
