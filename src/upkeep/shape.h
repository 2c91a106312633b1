#pragma once

#include "upkeep/open_table.h"
#include "upkeep/step.h"

namespace carbon::upkeep {

/// The files of a table's current snapshot.
struct Shape {
  std::int64_t small_below_bytes = 0;
  Amount data;
  Amount small;
  Amount position_deletes;
  Amount equality_deletes;
  Amount deletion_vectors;
  Amount manifests;
  /// The small files and the delete files in partitions that have enough of either to be worth a compaction.
  Amount to_compact;
  std::int64_t merge_below_bytes = 0;  ///< above the size of each of those small files
  Amount manifests_to_rewrite;
  std::string foreign_file;  ///< one that is outside the table's locations, if there is any
};

Result<Shape> shape_of(const OpenTable& opened);

}  // namespace carbon::upkeep
