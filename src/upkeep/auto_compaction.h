#pragma once

#include "auth/catalog.h"
#include "sql/statement_runner.h"
#include "upkeep/options.h"

namespace carbon::upkeep {

/// Its key and object are the table, and its progress has the `steps`.
inline constexpr const char* compaction_kind = "compaction";

/// Has a table compacted once it has gained a number of files, and its writers have paused. All that it is given must
/// outlive the job.
void add_auto_compaction(catalog::Catalog& catalog, sql::StatementRunner& statements, const Options& options);

}  // namespace carbon::upkeep
