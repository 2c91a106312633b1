#pragma once

#include "engine/duckdb/own_statements.h"

namespace carbon::engine::duck {

/// Each reads the rest of its statement. The query is bound as the caller, and stored as it was written.
Result<void> create_view(OwnStatement& statement);
Result<void> replace_view(OwnStatement& statement);

}  // namespace carbon::engine::duck
