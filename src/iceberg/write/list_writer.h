#pragma once

#include <span>

#include "iceberg/scan/manifest_list.h"
#include "iceberg/snapshot.h"

namespace carbon::iceberg {

/// Each manifest must have its spec, its counts and its sequence numbers.
std::string write_manifest_list(int format_version, const Snapshot& snapshot,
                                std::span<const ListedManifest> manifests);

}  // namespace carbon::iceberg
