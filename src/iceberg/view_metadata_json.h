#pragma once

#include <string>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/view_metadata.h"

namespace carbon::iceberg {

/// Reads and validates view metadata. The result does not refer to `value`. Fails with bad_request.
Result<ViewMetadata> parse_view_metadata(const json::Value& value);

std::string serialize(const ViewMetadata& view);

}  // namespace carbon::iceberg
