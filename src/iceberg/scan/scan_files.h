#pragma once

#include "iceberg/scan/delete_index.h"
#include "iceberg/scan/manifests.h"

namespace carbon::iceberg {

/// The data file is valid during the call, and the delete files until the scan ends.
using TakeTask = std::function<Result<void>(const PlannedFile& data, std::span<const PlannedFile* const> deletes)>;

/// Finds each data file that may have a row for the scan, and the delete files that apply to it.
Result<void> scan_files(const Scan& scan, Manifests& manifests, const TakeTask& take);

}  // namespace carbon::iceberg
