#pragma once

#include "iceberg/write/snapshot_writer.h"

namespace carbon::iceberg {

/// What is wrong in the manifests of a table's current snapshot, so that a reader that follows the specification would
/// miss rows, show deleted ones, or fail.
struct Faults {
  struct Counts {
    std::int64_t misplaced_deletes = 0;  ///< position delete files that are not in their data file's partition
    std::int64_t wrong_bounds = 0;       ///< data files
    std::int64_t misplaced_rows = 0;     ///< data files whose rows may belong in other partitions
    std::int64_t wrong_types = 0;        ///< data files that have a `fixed` as a binary
    std::int64_t wrong_summaries = 0;    ///< of manifests in the list, and the snapshot's own

    std::int64_t total() const {
      return misplaced_deletes + wrong_bounds + misplaced_rows + wrong_types + wrong_summaries;
    }
  };

  Counts counts;
  /// With these two, nothing is wrong any more: the entries that take the place of wrong ones, and the data files whose
  /// rows are to be written again.
  std::map<std::string, TableFile, std::less<>> restated;
  std::set<std::string, std::less<>> to_rewrite;
};

Result<Faults> find_faults(const TableMetadata& table, Manifests& manifests);

}  // namespace carbon::iceberg
