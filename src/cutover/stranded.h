#pragma once

#include "cutover/stale_entries.h"

namespace carbon::cutover {

/// In the ledger entry of a removal: the last metadata file of the upstream's commits that someone has given up.
inline constexpr std::string_view discarded_key = "discarded";

/// The newest version that the upstream has written on top of the stale entry's file, and that Carbon has never had.
/// A drop cannot be made conditional, so a commit can land just before it, and then only its metadata file tells of it.
/// A commit that wrote its file and then failed looks the same.
Result<std::optional<Entry>> find_stranded_commit(const Session& session, const StaleEntry& stale);

}  // namespace carbon::cutover
