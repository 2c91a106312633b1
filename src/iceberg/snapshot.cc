#include "iceberg/snapshot.h"

#include <limits>

namespace carbon::iceberg {

Result<void> validate(const Snapshot& snapshot) {
  const auto invalid = [&](std::string_view reason) {
    return bad_request("Invalid snapshot {}: {}", snapshot.id, reason);
  };
  if (snapshot.id == no_snapshot_id) return invalid("this id stands for no snapshot");
  if (snapshot.manifest_list.empty() && !snapshot.manifests) return invalid("it has no manifest-list");
  if (snapshot.sequence_number < 0) return invalid("sequence-number is negative");
  if (snapshot.timestamp_ms < 0) return invalid("timestamp-ms is negative");
  if (snapshot.first_row_id && !snapshot.added_rows) return invalid("first-row-id needs added-rows");
  const std::int64_t first_row_id = snapshot.first_row_id.value_or(0);
  const std::int64_t added_rows = snapshot.added_rows.value_or(0);
  if (first_row_id < 0 || added_rows < 0) return invalid("first-row-id or added-rows is negative");
  if (added_rows > std::numeric_limits<std::int64_t>::max() - first_row_id) {
    return invalid("its row ids exceed 64 bits");
  }
  return {};
}

Result<void> validate(std::string_view name, const SnapshotRef& ref) {
  if (ref.is_tag && name == main_branch) return bad_request("The ref main must be a branch, not a tag");
  if (ref.is_tag && (ref.min_snapshots_to_keep || ref.max_snapshot_age_ms)) {
    return bad_request("Invalid tag {}: only a branch has min-snapshots-to-keep or max-snapshot-age-ms", name);
  }
  if (ref.min_snapshots_to_keep.value_or(1) < 1 || ref.max_snapshot_age_ms.value_or(1) < 1 ||
      ref.max_ref_age_ms.value_or(1) < 1) {
    return bad_request("Invalid {} {}: its retention settings must be positive", ref.type_name(), name);
  }
  return {};
}

}  // namespace carbon::iceberg
