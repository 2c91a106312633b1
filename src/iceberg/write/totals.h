#pragma once

#include "base/json.h"
#include "iceberg/scan/content_file.h"
#include "iceberg/snapshot.h"

namespace carbon::iceberg {

/// Sums over files, as a snapshot's summary has them.
struct FileSums {
  std::int64_t data_files = 0;
  std::int64_t records = 0;
  std::int64_t bytes = 0;
  std::int64_t delete_files = 0;
  std::int64_t position_deletes = 0;
  std::int64_t equality_deletes = 0;
  // The summary has no total of these.
  std::int64_t position_files = 0;
  std::int64_t equality_files = 0;
  std::int64_t vectors = 0;

  void add(const ContentFile& file);
};

/// Nothing unless the summary has all six.
std::optional<FileSums> totals_in(const Properties& summary);

/// Whether its summary has more delete files than its list because DuckDB, which is known by leaving out the total
/// size, goes on counting a deletion vector that it has replaced.
bool overcounts_vectors(const Snapshot& snapshot, std::int64_t listed_delete_files);

/// The counts of a snapshot that makes this change to a table with the totals `before`.
Properties summary_of(const FileSums& before, const FileSums& added, const FileSums& removed);

}  // namespace carbon::iceberg
