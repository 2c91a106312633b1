#pragma once

#include "iceberg/table_commit.h"
#include "iceberg/table_creation.h"
#include "iceberg/time_travel.h"

namespace carbon::iceberg {

/// The commits that give a table another whole state. Failures are bad_request.

/// Gives the table the columns, layout and properties of `request`, and keeps its other properties. A column keeps its
/// id, and so all that hangs on that, if it keeps its name in any letter case. The caller adds the new snapshot.
Result<TableCommit> commit_of_replacement(const TableMetadata& table, const CreateTable& request);

/// Makes the version, which must have a snapshot, the current one, columns included. Later snapshots stay until they
/// expire.
Result<TableCommit> commit_of_restore(const TableMetadata& table, const TableVersion& version);

}  // namespace carbon::iceberg
