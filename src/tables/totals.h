#pragma once

#include "auth/context.h"

namespace carbon::catalog {

/// A table's facts, as the API shows them.
json::Object to_json(const Facts& facts, Kind kind);

/// The sums over the live tables that the caller can see in and below a namespace, or with an empty path in the tenant;
/// and the same for each namespace directly below.
Result<json::Object> totals_of(const Context& context, const Path& space);

}  // namespace carbon::catalog
