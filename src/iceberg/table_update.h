#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "iceberg/common_update.h"
#include "iceberg/encryption_key.h"
#include "iceberg/partition_spec.h"
#include "iceberg/snapshot.h"
#include "iceberg/sort_order.h"
#include "iceberg/statistics.h"

namespace carbon::iceberg {

// In the three updates that select a schema, spec or order, the id -1 means the one last added by the same commit.
// Updates that remove something ignore what does not exist.

struct SetCurrentSchema {
  static constexpr std::string_view action = "set-current-schema";
  std::int32_t schema_id = 0;
};

struct RemoveSchemas {
  static constexpr std::string_view action = "remove-schemas";
  std::vector<std::int32_t> schema_ids;
};

/// Binds to the schema that is current at this point of the commit. The spec's own id is ignored.
struct AddSpec {
  static constexpr std::string_view action = "add-spec";
  PartitionSpec spec;
};

struct SetDefaultSpec {
  static constexpr std::string_view action = "set-default-spec";
  std::int32_t spec_id = 0;
};

struct RemovePartitionSpecs {
  static constexpr std::string_view action = "remove-partition-specs";
  std::vector<std::int32_t> spec_ids;
};

/// Binds like AddSpec.
struct AddSortOrder {
  static constexpr std::string_view action = "add-sort-order";
  SortOrder order;
};

struct SetDefaultSortOrder {
  static constexpr std::string_view action = "set-default-sort-order";
  std::int32_t order_id = 0;
};

/// Moves no ref.
struct AddSnapshot {
  static constexpr std::string_view action = "add-snapshot";
  Snapshot snapshot;
};

/// Their statistics and the refs that name them go too.
struct RemoveSnapshots {
  static constexpr std::string_view action = "remove-snapshots";
  std::vector<std::int64_t> snapshot_ids;
};

struct SetSnapshotRef {
  static constexpr std::string_view action = "set-snapshot-ref";
  std::string name;
  SnapshotRef ref;
};

struct RemoveSnapshotRef {
  static constexpr std::string_view action = "remove-snapshot-ref";
  std::string name;
};

struct SetStatistics {
  static constexpr std::string_view action = "set-statistics";
  StatisticsFile file;
};

struct RemoveStatistics {
  static constexpr std::string_view action = "remove-statistics";
  std::int64_t snapshot_id = 0;
};

struct SetPartitionStatistics {
  static constexpr std::string_view action = "set-partition-statistics";
  PartitionStatisticsFile file;
};

struct RemovePartitionStatistics {
  static constexpr std::string_view action = "remove-partition-statistics";
  std::int64_t snapshot_id = 0;
};

/// Changes nothing if the key's id is known.
struct AddEncryptionKey {
  static constexpr std::string_view action = "add-encryption-key";
  EncryptionKey key;
};

struct RemoveEncryptionKey {
  static constexpr std::string_view action = "remove-encryption-key";
  std::string key_id;
};

using TableUpdate =
    std::variant<AssignUuid, UpgradeFormatVersion, SetLocation, SetProperties, RemoveProperties, AddSchema,
                 SetCurrentSchema, RemoveSchemas, AddSpec, SetDefaultSpec, RemovePartitionSpecs, AddSortOrder,
                 SetDefaultSortOrder, AddSnapshot, RemoveSnapshots, SetSnapshotRef, RemoveSnapshotRef, SetStatistics,
                 RemoveStatistics, SetPartitionStatistics, RemovePartitionStatistics, AddEncryptionKey,
                 RemoveEncryptionKey>;

/// True for updates of snapshots, refs, statistics and encryption keys.
bool touches_data(const TableUpdate& update);
/// The update's name in the protocol.
std::string_view action_of(const TableUpdate& update);

}  // namespace carbon::iceberg
