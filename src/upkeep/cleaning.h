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
  explicit Cleaning(LookAgain look_again) : look_again_(std::move(look_again)) {}

  Result<void> expire_snapshots(const OpenTable& opened, Step& step);
  Result<void> remove_orphans(const OpenTable& opened, Step& step);

 private:
  enum class Reason : std::uint8_t { expired, orphaned };

  Result<void> extend(const OpenTable& opened, const std::set<std::int64_t>& leaving = {});
  Result<void> remove(std::span<const storage::FileInfo> files, Reason reason, Step& step);
  /// False if the table has changed since `opened`.
  Result<bool> remove_some(const OpenTable& opened, std::span<const storage::FileInfo> files, Reason reason,
                           Step& step);

  const LookAgain look_again_;
  Reach reach_;
};

}  // namespace carbon::upkeep
