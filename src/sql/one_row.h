#pragma once

#include "sql/statement_runner.h"

namespace carbon::sql {

/// For Carbon's own statements that give one row: submits it, waits on this thread, and gives the row's whole numbers
/// by column. `still_wanted` is asked every second, and cancels the statement if it fails.
Result<std::map<std::string, std::int64_t>> run_for_numbers(StatementRunner& statements,
                                                            const catalog::Context& context, Query query,
                                                            const Engine& engine, const Guard& still_wanted);

}  // namespace carbon::sql
