#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/encryption_key.h"
#include "iceberg/partition_spec.h"
#include "iceberg/schema.h"
#include "iceberg/snapshot.h"
#include "iceberg/sort_order.h"
#include "iceberg/statistics.h"

namespace carbon::iceberg {

inline constexpr int default_format_version = 2;
inline constexpr int max_format_version = 3;
/// How far Java lets times in metadata run backwards before it refuses to load the table.
inline constexpr std::int64_t clock_tolerance_ms = 60'000;

/// When a snapshot became the current one.
struct SnapshotLogEntry {
  std::int64_t timestamp_ms = 0;
  std::int64_t snapshot_id = 0;
  UnknownFields unknown;

  bool operator==(const SnapshotLogEntry&) const = default;
};

/// An earlier metadata file, with its `last_updated_ms`.
struct MetadataLogEntry {
  std::int64_t timestamp_ms = 0;
  std::string file;
  UnknownFields unknown;

  bool operator==(const MetadataLogEntry&) const = default;
};

using SnapshotRefs = std::map<std::string, SnapshotRef, std::less<>>;

/// One version of a table. Every function that returns one has validated it.
struct TableMetadata {
  int format_version = default_format_version;
  std::string uuid;      ///< Empty only if an old file of format version 1 had none; AssignUuid can then set it.
  std::string location;  ///< without a trailing slash
  std::int64_t last_updated_ms = 0;
  std::int64_t last_sequence_number = 0;
  std::int64_t next_row_id = 0;
  std::int32_t last_column_id = 0;
  std::int32_t last_partition_id = first_partition_field_id - 1;
  std::int32_t current_schema_id = 0;
  std::int32_t default_spec_id = 0;
  std::int32_t default_sort_order_id = unsorted_order_id;
  Properties properties;
  SnapshotRefs refs;  ///< The current snapshot is that of `main`; it is not stored twice.
  std::vector<Schema> schemas;
  std::vector<PartitionSpec> specs;
  std::vector<SortOrder> sort_orders;
  std::vector<Snapshot> snapshots;
  std::vector<SnapshotLogEntry> snapshot_log;
  std::vector<MetadataLogEntry> metadata_log;  ///< oldest first
  std::vector<StatisticsFile> statistics;
  std::vector<PartitionStatisticsFile> partition_statistics;
  std::vector<EncryptionKey> encryption_keys;
  UnknownFields unknown;

  std::optional<std::int64_t> current_snapshot_id() const;
  /// Null if there is none.
  const Snapshot* current_snapshot() const;
  const Snapshot* head_of(std::string_view ref) const;
  const Snapshot* find_snapshot(std::int64_t id) const;

  /// These need valid metadata.
  const Schema& current_schema() const;
  const PartitionSpec& default_spec() const;
  const SortOrder& default_sort_order() const;

  bool operator==(const TableMetadata&) const = default;
};

/// Fails with bad_request if the metadata contradicts itself or its format version, or if Java would not load it.
Result<void> validate(const TableMetadata& table);

/// Fails with bad_request unless Carbon supports this table format version.
Result<void> check_format_version(int format_version);

}  // namespace carbon::iceberg
