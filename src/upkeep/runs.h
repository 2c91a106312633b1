#pragma once

#include "auth/context.h"

namespace carbon::upkeep {

/// A run is a job of this kind, whose key and object are the table. Its progress has the `steps`, and its id is also
/// the operation of its ledger entries, but for its engine's.
inline constexpr const char* run_kind = "upkeep";

/// Needs TABLE_WRITE_DATA. If the table has a run that has not ended, that is the one given.
Result<jobs::Job> request_run(const catalog::Context& context, ObjectId table);

}  // namespace carbon::upkeep
