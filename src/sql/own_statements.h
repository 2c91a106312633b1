#pragma once

#include "sql/statement_runner.h"

namespace carbon::sql {

/// For a statement of Carbon's own, once the wait for it is over, whether on a thread or in a parked request: gives it
/// as it has ended, perhaps with a fault. One that has not ended is canceled, and the failure is `too_late`.
Result<Statement> collect(StatementRunner& statements, const catalog::Context& context, const Statement& sent,
                          const Failure& too_late);

/// The rows in one chunk of a result in JSON. Fails with the statement's fault, if it has one.
Result<json::Array> read_rows(const catalog::Context& context, const Statement& ended, std::size_t chunk = 0);

/// Waits on this thread, and gives the statement as it has ended, perhaps with a fault. `still_wanted` is asked every
/// second, and cancels the statement if it fails.
Result<Statement> await_end(StatementRunner& statements, const catalog::Context& context, const Statement& sent,
                            const Guard& still_wanted);
/// Submits it first.
Result<Statement> run_to_end(StatementRunner& statements, const catalog::Context& context, Query query,
                             const Engine& engine, const Guard& still_wanted);

/// The whole numbers in a result's one row, by column.
Result<std::map<std::string, std::int64_t>> read_numbers(const catalog::Context& context, const Statement& ended);

/// Both of those.
Result<std::map<std::string, std::int64_t>> run_for_numbers(StatementRunner& statements,
                                                            const catalog::Context& context, Query query,
                                                            const Engine& engine, const Guard& still_wanted);

}  // namespace carbon::sql
