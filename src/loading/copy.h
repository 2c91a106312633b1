#pragma once

#include "loading/copy_into.h"
#include "sql/command.h"

namespace carbon::loading {

/// Decides on the caller's rights, finds the files, and gives the query that loads them. On Spark it has them loaded,
/// and gives a SELECT of the outcome.
Result<sql::Query> run_copy(const sql::Command& command, const CopyInto& copy);

}  // namespace carbon::loading
