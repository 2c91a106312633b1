#pragma once

#include "cutover/removal.h"

/// Moves one table's pointer between the upstream and Carbon. Each step is harmless to repeat, and at every moment
/// exactly one of the two takes the commits that pass through Carbon. A refusal is commit_failed.
namespace carbon::cutover {

/// Takes the pointer, and removes the upstream's entry. If the upstream refuses that or has moved, it keeps the table,
/// unless `choice` is for Carbon. For a table that is Carbon's already, this finishes the removal.
Result<void> take(const Session& session, ObjectId id, std::optional<Keep> choice);

Result<void> give_back(const Session& session, ObjectId id, std::optional<Keep> choice);

/// Drops what the upstream still has under that name of a table that has since been dropped or renamed here.
Result<void> free_name(const Session& session, const TableName& source);

/// Drops, without a purge, what the upstream still has of tables that have since been dropped or renamed here. Gives
/// the reason for each that it has left.
Result<std::vector<std::string>> withdraw_stale_entries(const Session& session, std::optional<Keep> keep);

}  // namespace carbon::cutover
