#pragma once

#include "pipelines/runs.h"

/// What every commit means for materialized views, in its own transaction.
namespace carbon::pipelines {

/// What a refresh's commit is to record.
struct Pending {
  catalog::Path name;
  Uuid version;  ///< that the view has then
  Position position;
  Run run;  ///< its table is nil for a new view
  Uuid version_before;
  std::optional<Definition> definition;  ///< with the settings, if it is being defined
  Settings settings;
};

/// Lets the context's statement publish that refresh, once, and commit nothing else.
Result<void> expect_refresh(const catalog::Context& context, const Pending& pending);
/// Lets it take rows out of a materialized view.
Result<void> expect_erasure(const catalog::Context& context);

/// A CommitParticipant. It must come after the one that carries policies along.
Result<void> follow_commit(catalog::Change& change, const catalog::TablePtr& before, const catalog::Table& after,
                           const ledger::Entry& entry);

}  // namespace carbon::pipelines
