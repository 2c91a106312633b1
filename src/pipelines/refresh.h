#pragma once

#include "pipelines/round.h"

namespace carbon::pipelines {

/// Refreshes or defines one view of the round, in a statement of its principal. On a failure, the attempt's run says
/// whether it was blocked or has to wait.
Result<void> refresh_view(Round& round, const sql::Command& command, Attempt& attempt);

}  // namespace carbon::pipelines
