#pragma once

#include <cstdint>
#include <set>
#include <vector>

#include "base/result.h"
#include "iceberg/keyed_list.h"
#include "iceberg/table_metadata.h"
#include "iceberg/table_update.h"

namespace carbon::iceberg {

/// Applies one commit's updates of snapshots, refs, statistics and encryption keys. It holds those lists of the table
/// until `finish`. After a failure the table is of no further use.
class DataEditor {
 public:
  /// `commit_ms` will be the table's `last_updated_ms`.
  DataEditor(TableMetadata& table, std::int64_t commit_ms);

  Result<void> apply(const AddSnapshot& update);
  Result<void> apply(const RemoveSnapshots& update);
  Result<void> apply(const SetSnapshotRef& update);
  Result<void> apply(const RemoveSnapshotRef& update);
  Result<void> apply(const SetStatistics& update);
  Result<void> apply(const RemoveStatistics& update);
  Result<void> apply(const SetPartitionStatistics& update);
  Result<void> apply(const RemovePartitionStatistics& update);
  Result<void> apply(const AddEncryptionKey& update);
  Result<void> apply(const RemoveEncryptionKey& update);

  /// Drops refs to removed snapshots and brings the snapshot log up to date, once for the whole commit.
  void finish() &&;

 private:
  Result<void> check_clock(const Snapshot& snapshot) const;
  Result<void> claim_sequence_number(const Snapshot& snapshot);
  Result<void> claim_row_ids(const Snapshot& snapshot);
  void log_moves_of_main();

  TableMetadata& table_;
  std::int64_t commit_ms_;
  KeyedList<Snapshot, &Snapshot::id> snapshots_;
  KeyedList<StatisticsFile, &StatisticsFile::snapshot_id> statistics_;
  KeyedList<PartitionStatisticsFile, &PartitionStatisticsFile::snapshot_id> partition_statistics_;
  KeyedList<EncryptionKey, &EncryptionKey::id> keys_;
  std::set<std::int64_t> added_;
  std::set<std::int64_t> removed_;
  std::vector<std::int64_t> moves_of_main_;
};

}  // namespace carbon::iceberg
