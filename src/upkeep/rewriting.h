#pragma once

#include "sql/statement_runner.h"
#include "upkeep/open_table.h"
#include "upkeep/step.h"

/// The two steps that the tenant's engine carries out. They fail with unavailable if it is down.
/// Without `apply` they only say what they would ask of it.
namespace carbon::upkeep {

Result<void> compact(const OpenTable& opened, sql::StatementRunner& statements, bool apply, Step& step);
Result<void> rewrite_manifests(const OpenTable& opened, sql::StatementRunner& statements, bool apply, Step& step);

}  // namespace carbon::upkeep
