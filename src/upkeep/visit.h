#pragma once

#include "sql/statement_runner.h"
#include "upkeep/cleaning.h"

namespace carbon::upkeep {

/// Takes a table through the steps that its policy has on, and adds each to `steps` as the API shows it. A step that
/// fails does not stop the others; `look` failing does. Without `apply`, nothing is changed.
Result<void> visit(const LookAgain& look, sql::StatementRunner& statements, bool apply, json::Array& steps);

/// The message of the first step that failed.
std::optional<std::string> failure_in(const json::Array& steps);

}  // namespace carbon::upkeep
