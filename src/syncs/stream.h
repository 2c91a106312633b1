#pragma once

#include "syncs/run.h"

namespace carbon::syncs {

/// Follows PostgreSQL's stream of changes for some minutes, after a whole copy if one is needed. Each commit has whole
/// transactions, and the slot is told of a position only once that is stored.
Result<void> follow_stream(Run& run);

}  // namespace carbon::syncs
