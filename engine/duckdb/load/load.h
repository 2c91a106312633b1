#pragma once

#include "engine/duckdb/load/columns.h"
#include "engine/duckdb/work.h"

namespace carbon::engine::duck {

/// One run of the query's load. It chooses types by the first rows of each file, and then checks each value as it
/// writes. If one does not fit, it sets `extent` and fails with commit_failed, so that it runs again and first reads
/// all rows: those give either wider types, or the bad row's line.
Result<void> run_load(const Work& work, const sql::SessionSetup& setup, Inputs& inputs, Extent& extent);

}  // namespace carbon::engine::duck
