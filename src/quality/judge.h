#pragma once

#include <map>

#include "planning/manifests.h"
#include "quality/check.h"
#include "quality/subject.h"
#include "sql/statement_runner.h"

namespace carbon::quality {

/// Runs checks on a tenant's tables as they are in one state, each with its owner's rights as they are now.
struct Judge {
  /// Whatever keeps the check from running is a verdict too. It fails only as `still_wanted` does, or with
  /// commit_failed if the tables have moved on so that the state cannot be judged any more.
  Result<Verdict> run(const Check& check) const;

  catalog::Catalog& catalog;
  sql::StatementRunner& statements;
  iceberg::ManifestCache& cache;
  TenantId tenant;
  catalog::StatePtr state;
  Guard still_wanted;
  /// Each is read once, since a commit during one check would leave the next without the state's metadata.
  mutable std::map<ObjectId, Subject> subjects;
};

}  // namespace carbon::quality
