#pragma once

#include "engine/duckdb/scan/source.h"

namespace carbon::engine::duck {

enum class Changed : bool { added, removed };

/// Makes a new source read only the rows that its snapshot has and the snapshot `since` lacked, or the other way round.
/// A null one has no rows. A row is known by its file and its position, so one that a compaction has moved is on both
/// sides. Failures are raised.
void read_only_changes(duckdb::ClientContext& context, Source& source, const iceberg::Snapshot* since, Changed side);

}  // namespace carbon::engine::duck
