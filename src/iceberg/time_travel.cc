#include "iceberg/time_travel.h"

#include <algorithm>
#include <ranges>

#include "base/clock.h"
#include "iceberg/by_id.h"

namespace carbon::iceberg {

TableVersion current_version(const TableMetadata& table) { return {table.current_snapshot(), &table.current_schema()}; }

Result<TableVersion> version_with_id(const TableMetadata& table, std::int64_t snapshot_id) {
  const Snapshot* snapshot = table.find_snapshot(snapshot_id);
  if (snapshot == nullptr) return bad_request("it has no snapshot {}, which may have expired", snapshot_id);
  const Schema* schema = snapshot->schema_id ? find_by_id(table.schemas, *snapshot->schema_id) : nullptr;
  return TableVersion{snapshot, schema != nullptr ? schema : &table.current_schema()};
}

Result<TableVersion> version_of_ref(const TableMetadata& table, std::string_view name) {
  if (name == main_branch) return current_version(table);
  const auto ref = table.refs.find(name);
  if (ref == table.refs.end()) return bad_request("it has no branch or tag \"{}\"", name);
  CARBON_ASSIGN(TableVersion version, version_with_id(table, ref->second.snapshot_id));
  if (!ref->second.is_tag) version.schema = &table.current_schema();
  return version;
}

Result<TableVersion> version_at(const TableMetadata& table, std::int64_t time_ms) {
  const auto log = std::views::reverse(table.snapshot_log);
  const auto entry =
      std::ranges::find_if(log, [&](const SnapshotLogEntry& each) { return each.timestamp_ms <= time_ms; });
  if (entry != log.end()) return version_with_id(table, entry->snapshot_id);
  if (log.empty()) return bad_request("it has no history");
  return bad_request("its history starts later, at {}", iso_time(table.snapshot_log.front().timestamp_ms));
}

}  // namespace carbon::iceberg
