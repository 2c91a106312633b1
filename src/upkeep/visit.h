#pragma once

#include "sql/statement_runner.h"
#include "upkeep/cleaning.h"
#include "upkeep/step.h"

namespace carbon::upkeep {

struct ShownStep {
  json::OneOf<"expire_snapshots remove_orphans repair compact rewrite_manifests"> step;
  Outcome outcome = Outcome::nothing_to_do;
  json::Text message;
  std::int64_t snapshots_expired = 0;
  std::int64_t files_removed = 0;
  std::int64_t bytes_removed = 0;
  std::int64_t files_added = 0;
  std::vector<std::string> orphans;

  static json::About about() {
    return {.name = "UpkeepStep",
            .notes = {{"step", "`repair` is there only if the table has a fault"},
                      {"files_removed", "Deleted, or replaced by a rewrite"},
                      {"orphans", "The paths of the first 100 orphan files"}}};
  }
};

/// A run's progress.
struct Steps {
  std::vector<ShownStep> steps;
};

/// Takes a table through the steps that its policy has on, and adds each to `steps` . A step that
/// fails does not stop the others; `look` failing does. Without `apply`, nothing is changed.
Result<void> visit(const LookAgain& look, sql::StatementRunner& statements, bool apply, std::vector<ShownStep>& steps);

/// The message of the first step that failed.
std::optional<std::string> failure_in(const std::vector<ShownStep>& steps);

}  // namespace carbon::upkeep
