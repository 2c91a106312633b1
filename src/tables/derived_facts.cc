#include "tables/derived_facts.h"

#include "base/text.h"
#include "state/outline.h"

namespace carbon::catalog {
namespace {

/// Whether its summary shows that it added and removed no file.
bool is_empty(const iceberg::Snapshot& snapshot, const iceberg::Snapshot* parent) {
  const auto files = snapshot.summary.find("total-data-files");
  if (!files || (parent != nullptr ? files != parent->summary.find("total-data-files") : files != "0")) return false;
  const auto is_none = [&](std::string_view key) { return snapshot.summary.find(key).value_or("0") == "0"; };
  return is_none("added-data-files") && is_none("deleted-data-files") && is_none("added-delete-files") &&
         is_none("removed-delete-files");
}

}  // namespace

std::string derive_facts(Facts& facts, const iceberg::TableMetadata& metadata) {
  const iceberg::Snapshot* snapshot = metadata.current_snapshot();
  const Properties summary = snapshot != nullptr ? snapshot->summary.fields() : Properties();
  const auto total = [&](std::string_view key) -> std::optional<std::int64_t> {
    if (snapshot == nullptr) return 0;
    const auto found = summary.find(key);
    const auto number = found != summary.end() ? parse_integer(found->second) : std::nullopt;
    return number >= 0 ? number : std::nullopt;
  };
  facts.rows = total("total-records");
  facts.files = total("total-data-files");
  facts.bytes = total("total-files-size");
  facts.delete_files = metadata.format_version == 1 ? 0 : total("total-delete-files");
  facts.snapshot_id = metadata.current_snapshot_id();
  facts.schema_id = metadata.current_schema_id;
  return outline_text(metadata.current_schema(), metadata.properties);
}

std::string derive_facts(Facts& facts, const iceberg::ViewMetadata& metadata) {
  facts.schema_id = metadata.current_schema().id;
  return outline_text(metadata.current_schema(), metadata.properties);
}

bool has_other_rows(const iceberg::TableMetadata& metadata, std::optional<std::int64_t> before) {
  if (metadata.current_snapshot_id() == before) return false;
  const iceberg::Snapshot* now = metadata.current_snapshot();
  if (now == nullptr || now->parent_id != before) return true;
  return now->summary.find("operation") != "replace" &&
         !is_empty(*now, before ? metadata.find_snapshot(*before) : nullptr);
}

}  // namespace carbon::catalog
