#pragma once

#include <memory>

#include "iceberg/scan/manifests.h"
#include "iceberg/scan/scan.h"

namespace carbon::iceberg {

/// A file with its place in a table. It borrows nothing.
struct TableFile {
  ContentFile file;  ///< in a task, with the sequence number and the first row id that it inherits
  std::int32_t spec_id = 0;
};

/// A data file to read, and the delete files that apply to it.
struct Task {
  TableFile data;
  std::vector<std::shared_ptr<const TableFile>> deletes;

  /// Those of its delete files that apply to no other data file.
  std::vector<const ContentFile*> own_deletes() const;
};
using TaskPtr = std::shared_ptr<const Task>;

/// The oldest first.
Result<std::vector<TaskPtr>> plan_tasks(const Scan& scan, Manifests& manifests);

/// False only if no row of the data file can match the scan's filter.
bool may_match(const Scan& scan, const TableFile& data);

}  // namespace carbon::iceberg
