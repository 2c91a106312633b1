#pragma once

#include "syncs/origin_tables.h"
#include "syncs/run.h"

namespace carbon::syncs {

/// The tables that a whole copy would take now, each inspected. The caller must be able to read them, and to make or
/// replace their copies.
Result<std::vector<OriginTable>> tables_to_copy(const catalog::View& view, const Sync& sync,
                                                connections::Origin& origin, Published published);

/// Makes or overwrites the copy of each table of `next`, in one commit.
Result<void> copy_whole(Run& run, const std::string& snapshot, Sync next);

/// One run of a sync in the mode full or cursor. From PostgreSQL it reads all tables at one moment.
Result<void> run_by_queries(Run& run);

/// What to say of the tables that the origin has gained since the last whole copy.
Result<std::optional<std::string>> note_on_new_tables(connections::Origin& origin, const Sync& sync);

}  // namespace carbon::syncs
