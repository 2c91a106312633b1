#pragma once

#include <functional>

#include "auth/context.h"
#include "sql/engines.h"
#include "sql/protocol.h"
#include "sql/stream.h"

namespace carbon::sql {

struct Command;

/// Carries out a statement that is Carbon's own and no engine's, and gives a query to run in its place, which is
/// usually a SELECT of its outcome. For any other it gives nothing.
using Commands = std::function<Result<std::optional<Query>>(const Command&)>;

/// Runs another statement to its end, in the slot of the one that calls this, and has `commands` carry it out. Fails
/// only if it could not be begun.
using RunWithin = std::function<Result<void>(const catalog::Context&, Query, Commands)>;

/// A statement as it is about to go to its engine.
struct Command {
  const catalog::Context& context;
  /// The same caller as the engine would be. Its changes count as the statement's, and none can land after that has
  /// ended.
  std::function<Result<catalog::Context>()> as_statement;
  const Engine& engine;
  const Guard& still_wanted;
  const Query& query;
  /// For a command that takes several steps. Each runs a query under the statement's operation, and gives the rows of
  /// its small result. The first uses the statement's own engine, and the second an embedded one beside it.
  std::function<Result<json::Array>(const Query&)> run;
  std::function<Result<json::Array>(const Query&)> run_embedded;
  const RunWithin& run_within;
  /// The same as `run`, for a result of any size.
  std::function<Result<void>(const Query&, Stream&)> run_into;
};

}  // namespace carbon::sql
