#pragma once

#include "upkeep/reach.h"
#include "upkeep/step.h"

namespace carbon::upkeep {

/// Gives the table as it is now, if the work on it may go on. It is empty in a dry run.
using LookAgain = std::function<Result<OpenTable>()>;

/// The two steps that delete files. Each fills in `step` as it goes, so that shows what was done before a failure.
/// Nothing is deleted unless every manifest could be read.
class Cleaning {
 public:
  explicit Cleaning(LookAgain look_again, Reach::Log log = Reach::Log::kept)
      : look_again_(std::move(look_again)), reach_(log) {}

  Result<void> expire_snapshots(const OpenTable& opened, Step& step);
  Result<void> remove_orphans(const OpenTable& opened, Step& step);
  /// For an erasure, with Log::dropped. Expires every snapshot that no ref names, and deletes all files that only those
  /// reached, earlier metadata files, and old orphans. Gives how many orphans are too young to be told from a write
  /// that is under way. A second call ends the work of one that was cut short.
  Result<std::int64_t> forget_history(const OpenTable& opened, Step& step);

 private:
  enum class Reason : std::uint8_t { expired, orphaned, erased };

  Result<void> extend(const OpenTable& opened, const std::set<std::int64_t>& leaving = {});
  /// Gives the paths that are to go, those of an earlier call included.
  Result<std::set<std::string>> expire_all(const OpenTable& opened, storage::ObjectStore& store, Step& step);
  Result<void> remove(std::span<const storage::FileInfo> files, Reason reason, Step& step);
  /// False if the table has changed since `opened`.
  Result<bool> remove_some(const OpenTable& opened, std::span<const storage::FileInfo> files, Reason reason,
                           Step& step);

  const LookAgain look_again_;
  Reach reach_;
};

}  // namespace carbon::upkeep
