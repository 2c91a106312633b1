#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/summary.h"
#include "iceberg/unknown_fields.h"

namespace carbon::iceberg {

inline constexpr std::string_view main_branch = "main";
/// How JSON says that a table has no current snapshot, so no snapshot may have this id.
inline constexpr std::int64_t no_snapshot_id = -1;

struct Snapshot {
  std::int64_t id = 0;
  std::optional<std::int64_t> parent_id;
  std::int64_t sequence_number = 0;
  std::int64_t timestamp_ms = 0;
  std::string manifest_list;  ///< Empty only if there are `manifests`.
  /// Early writers of format version 1 listed the manifests here instead of in a file.
  std::optional<std::vector<std::string>> manifests;
  Summary summary;  ///< holds `operation`
  std::optional<std::int32_t> schema_id;
  std::optional<std::int64_t> first_row_id;
  std::optional<std::int64_t> added_rows;
  std::optional<std::string> key_id;
  UnknownFields unknown;

  bool operator==(const Snapshot&) const = default;
};

/// A branch or a tag.
struct SnapshotRef {
  std::int64_t snapshot_id = 0;
  bool is_tag = false;
  std::optional<std::int32_t> min_snapshots_to_keep;
  std::optional<std::int64_t> max_snapshot_age_ms;
  std::optional<std::int64_t> max_ref_age_ms;
  UnknownFields unknown;

  std::string_view type_name() const { return is_tag ? "tag" : "branch"; }

  bool operator==(const SnapshotRef&) const = default;
};

/// These check what needs no knowledge of the table.
Result<void> validate(const Snapshot& snapshot);
Result<void> validate(std::string_view name, const SnapshotRef& ref);

}  // namespace carbon::iceberg
