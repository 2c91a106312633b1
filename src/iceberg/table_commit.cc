#include "iceberg/table_commit.h"

#include <algorithm>
#include <limits>

#include "iceberg/data_editor.h"
#include "iceberg/layout_editor.h"
#include "iceberg/syntax.h"

namespace carbon::iceberg {
namespace {

Result<void> upgrade(TableMetadata& table, int format_version) {
  CARBON_TRY(check_format_version(format_version));
  if (format_version < table.format_version) {
    return bad_request("Cannot downgrade a v{} table to v{}", table.format_version, format_version);
  }
  table.format_version = format_version;
  return {};
}

/// Hands each update to the part of the table that it concerns.
struct Dispatch {
  TableMetadata& table;
  LayoutEditor& layout;
  DataEditor& data;

  Result<void> operator()(const AssignUuid& update) const { return apply_to(table.uuid, update); }
  Result<void> operator()(const UpgradeFormatVersion& update) const { return upgrade(table, update.format_version); }
  Result<void> operator()(const SetLocation& update) const { return apply_to(table.location, update); }
  Result<void> operator()(const SetProperties& update) const { return apply_to(table.properties, update); }
  Result<void> operator()(const RemoveProperties& update) const { return apply_to(table.properties, update); }

  Result<void> operator()(const AddSnapshot& update) const {
    if (!layout.is_complete()) {
      return bad_request("Cannot add a snapshot before a schema, a partition spec and a sort order");
    }
    return data.apply(update);
  }

  template <class Update>
  Result<void> operator()(const Update& update) const {
    if constexpr (requires { layout.apply(update); }) {
      return layout.apply(update);
    } else {
      return data.apply(update);
    }
  }
};

Result<void> edit(TableMetadata& table, std::span<const TableUpdate> updates, std::int64_t commit_ms) {
  LayoutEditor layout(table);
  DataEditor data(table, commit_ms);
  for (const TableUpdate& update : updates) CARBON_TRY(std::visit(Dispatch{table, layout, data}, update));
  if (!layout.is_complete()) return bad_request("A table needs a schema, a partition spec and a sort order");
  std::move(layout).finish();
  std::move(data).finish();
  return {};
}

Result<std::int32_t> metadata_log_limit(const Properties& properties) {
  CARBON_ASSIGN(const std::int32_t limit, integer_property(properties, "write.metadata.previous-versions-max", 100,
                                                           std::numeric_limits<std::int32_t>::min()));
  return std::max(limit, 1);
}

}  // namespace

Result<std::optional<TableMetadata>> apply_updates(const TableMetadata& base, std::string_view base_file,
                                                   std::span<const TableUpdate> updates, std::int64_t now_ms) {
  const std::int64_t commit_ms = std::max(now_ms, base.last_updated_ms);
  TableMetadata table = base;
  CARBON_TRY(edit(table, updates, commit_ms));
  if (table == base) return std::nullopt;

  table.last_updated_ms = commit_ms;
  CARBON_ASSIGN(const std::int32_t limit, metadata_log_limit(table.properties));
  std::vector<MetadataLogEntry>& log = table.metadata_log;
  log.push_back({.timestamp_ms = base.last_updated_ms, .file = std::string(base_file)});
  if (std::ssize(log) > limit) log.erase(log.begin(), log.end() - limit);
  CARBON_TRY(validate(table));
  return table;
}

Result<TableMetadata> create_from_updates(std::span<const TableUpdate> updates, std::int64_t now_ms) {
  TableMetadata table{.last_updated_ms = now_ms};
  for (const TableUpdate& update : updates) {
    if (const auto* first = std::get_if<UpgradeFormatVersion>(&update)) {
      CARBON_TRY(check_format_version(first->format_version));
      table.format_version = first->format_version;
      break;
    }
  }
  CARBON_TRY(edit(table, updates, now_ms));
  // A limit that cannot be read would fail every later commit.
  CARBON_TRY(metadata_log_limit(table.properties));
  CARBON_TRY(validate(table));
  return table;
}

}  // namespace carbon::iceberg
