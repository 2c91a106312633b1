#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/result.h"

namespace carbon::iceberg {

/// The values of one partition field in one manifest. The bounds leave out nulls and NaNs.
struct FieldSummary {
  bool contains_null = true;
  std::optional<bool> contains_nan;
  std::optional<std::string> lower;
  std::optional<std::string> upper;
};

enum class EntryStatus : std::uint8_t { existing, added, deleted };

/// A manifest's entries, by their status.
struct EntryCounts {
  std::array<std::int64_t, 3> files{};
  std::array<std::int64_t, 3> rows{};

  void add(EntryStatus status, std::int64_t record_count) {
    ++files[std::to_underlying(status)];
    rows[std::to_underlying(status)] += record_count;
  }
  std::int64_t live_files() const { return files[0] + files[1]; }
  std::int64_t live_rows() const { return rows[0] + rows[1]; }
};

/// A manifest, as a snapshot lists it. Of one that stands in the metadata itself, only the path is known.
struct ListedManifest {
  std::string path;
  std::int64_t size_bytes = 0;
  std::optional<std::int32_t> spec_id;
  bool holds_deletes = false;
  std::int64_t sequence_number = 0;
  std::int64_t min_sequence_number = 0;
  std::optional<std::int64_t> added_snapshot_id;
  std::optional<std::int64_t> live_files;
  std::optional<EntryCounts> counts;  ///< which format 1 may leave out
  std::optional<std::int64_t> first_row_id;
  std::vector<FieldSummary> partitions;  ///< in the order of the spec; empty if unknown
};

struct ManifestList {
  std::vector<ListedManifest> manifests;
  std::int64_t size_bytes = 0;  ///< of its file
  std::size_t memory_bytes = 0;
};

/// `max_bytes` bounds both what it unpacks to and the result. It fails as avro::File does.
Result<ManifestList> parse_manifest_list(std::string_view bytes, std::size_t max_bytes);

}  // namespace carbon::iceberg
