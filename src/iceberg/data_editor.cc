#include "iceberg/data_editor.h"

#include <algorithm>
#include <array>

#include "iceberg/numbered_list.h"

namespace carbon::iceberg {
namespace {

/// What the format allows in a stored snapshot but not in a new one. PyIceberg and DuckDB would not load the table.
Result<void> check_form(const Snapshot& snapshot) {
  constexpr auto operations = std::to_array<std::string_view>({"append", "replace", "overwrite", "delete"});
  if (snapshot.manifest_list.empty()) return bad_request("Invalid snapshot {}: it has no manifest-list", snapshot.id);
  if (!std::ranges::contains(operations, snapshot.summary.find("operation").value_or(""))) {
    return bad_request("Invalid snapshot {}: its operation must be append, replace, overwrite or delete", snapshot.id);
  }
  return validate(snapshot);
}

}  // namespace

DataEditor::DataEditor(TableMetadata& table, std::int64_t commit_ms)
    : table_(table),
      commit_ms_(commit_ms),
      snapshots_(std::move(table.snapshots)),
      statistics_(std::move(table.statistics)),
      partition_statistics_(std::move(table.partition_statistics)),
      keys_(std::move(table.encryption_keys)) {}

/// In the log, a time in the future would stop every Java writer with a right clock until that time has come.
Result<void> DataEditor::check_clock(const Snapshot& snapshot) const {
  if (snapshot.timestamp_ms - clock_tolerance_ms <= commit_ms_) return {};
  return bad_request(
      "Snapshot {} is dated {} ms ahead of the catalog, and at most {} ms are allowed: check the writer's clock",
      snapshot.id, snapshot.timestamp_ms - commit_ms_, clock_tolerance_ms);
}

Result<void> DataEditor::claim_sequence_number(const Snapshot& snapshot) {
  if (table_.format_version == 1) {
    if (snapshot.sequence_number == 0) return {};
    return bad_request("Sequence numbers must be 0 in v1, not {}", snapshot.sequence_number);
  }
  // A replace has no parent and asserts no ref, so its number may be one that a concurrent commit has used.
  if (snapshot.parent_id && snapshot.sequence_number <= table_.last_sequence_number) {
    return commit_failed("Cannot add snapshot {}: its sequence number {} is not above the table's, {}", snapshot.id,
                         snapshot.sequence_number, table_.last_sequence_number);
  }
  table_.last_sequence_number = std::max(table_.last_sequence_number, snapshot.sequence_number);
  return {};
}

Result<void> DataEditor::claim_row_ids(const Snapshot& snapshot) {
  if (table_.format_version < 3) return {};
  if (!snapshot.first_row_id) return bad_request("Cannot add snapshot {}: v3 needs a first-row-id", snapshot.id);
  if (*snapshot.first_row_id < table_.next_row_id) {
    return commit_failed("Cannot add snapshot {}: its first-row-id {} is behind the table's next-row-id {}",
                         snapshot.id, *snapshot.first_row_id, table_.next_row_id);
  }
  table_.next_row_id = *snapshot.first_row_id + *snapshot.added_rows;
  return {};
}

Result<void> DataEditor::apply(const AddSnapshot& update) {
  const Snapshot& snapshot = update.snapshot;
  CARBON_TRY(check_form(snapshot));
  if (snapshots_.find(snapshot.id) != nullptr) return bad_request("Snapshot {} already exists", snapshot.id);
  if (removed_.contains(snapshot.id)) return bad_request("Cannot add snapshot {}: this commit removes it", snapshot.id);
  CARBON_TRY(check_clock(snapshot));
  CARBON_TRY(claim_sequence_number(snapshot));
  CARBON_TRY(claim_row_ids(snapshot));
  snapshots_.put(snapshot);
  added_.insert(snapshot.id);
  return {};
}

Result<void> DataEditor::apply(const RemoveSnapshots& update) {
  for (const std::int64_t id : update.snapshot_ids) {
    if (!snapshots_.erase(id)) continue;
    removed_.insert(id);
    statistics_.erase(id);
    partition_statistics_.erase(id);
  }
  return {};
}

Result<void> DataEditor::apply(const SetSnapshotRef& update) {
  const std::int64_t id = update.ref.snapshot_id;
  CARBON_TRY(validate(update.name, update.ref));
  if (snapshots_.find(id) == nullptr) return bad_request("Cannot set {} to the unknown snapshot {}", update.name, id);
  if (update.name == main_branch && table_.current_snapshot_id() != id) moves_of_main_.push_back(id);
  SnapshotRef& ref = table_.refs[update.name];
  // A writer that does not know a ref's further fields cannot send them back.
  UnknownFields earlier = std::move(ref.unknown);
  ref = update.ref;
  if (ref.unknown.members.empty()) ref.unknown = std::move(earlier);
  return {};
}

Result<void> DataEditor::apply(const RemoveSnapshotRef& update) {
  table_.refs.erase(update.name);
  return {};
}

Result<void> DataEditor::apply(const SetStatistics& update) {
  statistics_.put(update.file);
  return {};
}

Result<void> DataEditor::apply(const RemoveStatistics& update) {
  statistics_.erase(update.snapshot_id);
  return {};
}

Result<void> DataEditor::apply(const SetPartitionStatistics& update) {
  partition_statistics_.put(update.file);
  return {};
}

Result<void> DataEditor::apply(const RemovePartitionStatistics& update) {
  partition_statistics_.erase(update.snapshot_id);
  return {};
}

Result<void> DataEditor::apply(const AddEncryptionKey& update) {
  if (keys_.find(update.key.id) == nullptr) keys_.put(update.key);
  return {};
}

Result<void> DataEditor::apply(const RemoveEncryptionKey& update) {
  keys_.erase(update.key_id);
  return {};
}

void DataEditor::log_moves_of_main() {
  std::vector<SnapshotLogEntry>& log = table_.snapshot_log;
  const std::optional<std::int64_t> current_id = table_.current_snapshot_id();
  for (const std::int64_t id : moves_of_main_) {
    std::int64_t time_ms = commit_ms_;
    if (added_.contains(id)) {
      // No reader ever saw a snapshot as current that was added and superseded by one commit.
      if (id != current_id) continue;
      const std::int64_t own_ms = snapshots_.find(id)->timestamp_ms;
      if (log.empty() || own_ms >= log.back().timestamp_ms - clock_tolerance_ms) time_ms = own_ms;
    }
    log.push_back({.timestamp_ms = time_ms, .snapshot_id = id});
  }
}

void DataEditor::finish() && {
  std::erase_if(table_.refs, [&](const auto& entry) { return removed_.contains(entry.second.snapshot_id); });
  log_moves_of_main();
  if (!removed_.empty()) {
    cut_log(table_.snapshot_log,
            [&](const SnapshotLogEntry& entry) { return snapshots_.find(entry.snapshot_id) == nullptr; });
  }
  table_.snapshots = std::move(snapshots_).take();
  table_.statistics = std::move(statistics_).take();
  table_.partition_statistics = std::move(partition_statistics_).take();
  table_.encryption_keys = std::move(keys_).take();
}

}  // namespace carbon::iceberg
