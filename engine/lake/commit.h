#pragma once

#include "engine/lake/catalog_client.h"
#include "iceberg/write/conflicts.h"
#include "iceberg/write/snapshot_writer.h"

namespace carbon::engine::lake {

/// Adds a snapshot to the table, or creates a staged one. After a lost race it tries again on the newer version, for as
/// long as what the statement has `read` stands; an append has read nothing. Fails with commit_failed if the statement
/// has to run again. Once the commit may have landed, the table keeps its written files.
Result<void> commit_change(CatalogClient& catalog, const Table& table, iceberg::FileChange change,
                           const std::optional<iceberg::ReadSet>& read);

/// Waits for a random time, which grows with the tries so far, so that rivals fall out of step.
void back_off(int tries);

}  // namespace carbon::engine::lake
