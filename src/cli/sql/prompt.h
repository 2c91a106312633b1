#pragma once

#include <functional>
#include <string>

#include "base/result.h"
#include "sql/engines.h"

namespace carbon::cli {

/// Reads statements from the terminal, with editing and a history that is kept, until the input ends. A failure of
/// `run` is shown, and the prompt goes on.
void prompt_for_statements(const std::string& tenant, const sql::Engine& engine,
                           const std::function<Result<void>(const std::string&)>& run);

}  // namespace carbon::cli
