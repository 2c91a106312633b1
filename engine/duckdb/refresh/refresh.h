#pragma once

#include "engine/duckdb/work.h"

namespace carbon::engine::duck {

/// Does what the query's sql::Refresh says, in one commit.
Result<void> run_refresh(const Work& work);

}  // namespace carbon::engine::duck
