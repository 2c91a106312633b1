#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json.h"
#include "iceberg/unknown_fields.h"

namespace carbon::iceberg {

struct BlobMetadata {
  std::string type;
  std::int64_t snapshot_id = 0;
  std::int64_t sequence_number = 0;
  std::vector<std::int32_t> field_ids;
  Properties properties;
  UnknownFields unknown;

  bool operator==(const BlobMetadata&) const = default;
};

/// A Puffin file that describes one snapshot.
struct StatisticsFile {
  std::int64_t snapshot_id = 0;
  std::string path;
  std::int64_t size_bytes = 0;
  std::int64_t footer_size_bytes = 0;
  std::vector<BlobMetadata> blobs;
  UnknownFields unknown;

  bool operator==(const StatisticsFile&) const = default;
};

struct PartitionStatisticsFile {
  std::int64_t snapshot_id = 0;
  std::string path;
  std::int64_t size_bytes = 0;
  UnknownFields unknown;

  bool operator==(const PartitionStatisticsFile&) const = default;
};

}  // namespace carbon::iceberg
