// Each line of the input is a document: metadata, a create request, or a commit to what the lines before have made.

#include "base/text.h"
#include "fuzzer.h"
#include "iceberg/table_commit.h"
#include "iceberg/table_creation.h"
#include "iceberg/table_metadata_json.h"
#include "iceberg/view_commit.h"
#include "iceberg/view_creation.h"
#include "iceberg/view_metadata_json.h"

namespace carbon::fuzz {
namespace {

using namespace iceberg;

constexpr std::int64_t now_ms = 1'800'000'000'000;
constexpr const char* uuid = "11111111-1111-4111-8111-111111111111";

/// Whatever Carbon would store, it must read back unchanged; otherwise the table could never be committed to again.
template <class Metadata>
void keep(std::optional<Metadata>& current, const Result<Metadata>& made,
          Result<Metadata> (*parse)(const json::Value&)) {
  if (!made) return;
  const std::string text = serialize(*made);
  const Result<Metadata> again = json::parse_stored(text).and_then(parse);
  require(again.has_value(), again ? "" : again.error().message);
  require(json::parse_stored(serialize(*again)).value() == json::parse_stored(text).value(), "metadata reads back");
  current = *again;
}

void try_as_table(std::optional<TableMetadata>& table, const json::Value& document) {
  keep(table, parse_table_metadata(document), parse_table_metadata);
  if (const auto request = parse_create_table(document)) {
    keep(table, new_table_metadata(*request, uuid, "s3://b/t", now_ms), parse_table_metadata);
  }
  const auto commit = parse_table_commit(document);
  if (!commit || !check_requirements(table ? &*table : nullptr, commit->requirements)) return;
  if (!table) {
    keep(table, create_from_updates(commit->updates, now_ms), parse_table_metadata);
    return;
  }
  const auto next = apply_updates(*table, "s3://b/t/0.metadata.json", commit->updates, now_ms);
  if (next && *next) keep<TableMetadata>(table, **next, parse_table_metadata);
}

void try_as_view(std::optional<ViewMetadata>& view, const json::Value& document) {
  keep(view, parse_view_metadata(document), parse_view_metadata);
  if (const auto request = parse_create_view(document)) {
    keep(view, new_view_metadata(*request, uuid, "s3://b/v", now_ms), parse_view_metadata);
  }
  const auto commit = parse_view_commit(document);
  if (!view || !commit || !check_requirements(*view, commit->requirements)) return;
  const auto next = apply_updates(*view, commit->updates, now_ms);
  if (next && *next) keep<ViewMetadata>(view, **next, parse_view_metadata);
}

}  // namespace

void run(std::string_view input) {
  std::optional<TableMetadata> table;
  std::optional<ViewMetadata> view;
  for (const std::string_view line : split(input, '\n')) {
    const Result<json::Value> document = json::parse(line, 256);
    if (!document) continue;
    try_as_table(table, *document);
    try_as_view(view, *document);
  }
}

}  // namespace carbon::fuzz
