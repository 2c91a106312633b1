#pragma once

#include "mirror/runs.h"

namespace carbon::mirror {

/// Carries out a run that has begun, and stores its end. Names take a fixed number of queries, and details two for each
/// table. Nothing is stored until the origin has given all the names.
Result<void> refresh(catalog::Catalog& catalog, const jobs::Lease& lease, const identity::Caller& caller, Run& run,
                     const Guard& still_wanted);

}  // namespace carbon::mirror
