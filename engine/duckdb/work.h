#pragma once

#include "engine/duckdb/connection.h"
#include "engine/duckdb/foreign_client.h"
#include "engine/duckdb/statement.h"
#include "engine/duckdb/translation.h"
#include "engine/duckdb/write/upkeep.h"
#include "engine/results/writer.h"

namespace carbon::engine::duck {

/// One run of one request, and all that it works with.
struct Work {
  Connection& connection;
  OpenableFiles& files;
  ForeignClient& foreign;
  lake::Transaction& transaction;
  const sql::Query& query;
  ResultWriter& results;

  /// Calls `run` with a statement over these names. If that fails, what the statement has written is deleted, and
  /// DuckDB's message is put in words, with its place in `translation` unless that is null.
  Result<void> in_statement(const Names& names, const Translation* translation,
                            const std::function<Result<void>(Statement&)>& run) const;

  /// Each gives the request's result.
  Result<void> answer(const NamedCounts& row) const;
  Result<void> answer(const std::vector<std::pair<std::string, std::vector<std::string>>>& columns) const;
};

/// Runs the request's statements, and commits. Fails with commit_failed if it has to run again.
Result<void> run_request(const Work& work, const Request& request);

/// Runs the request as a part of an open transaction, and does not commit.
Result<void> run_step(const Work& work, const Request& request);

/// Runs one statement of Carbon's own as a part of the transaction, and does not commit.
Result<void> run_in_block(const Work& work, std::string text);

}  // namespace carbon::engine::duck
