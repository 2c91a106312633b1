#pragma once

#include "planning/manifests.h"
#include "quality/options.h"
#include "sql/statement_runner.h"

namespace carbon::quality {

/// Registers the job that runs a table's checks, and queues it after each commit that changes the snapshot or the
/// schema of the table, or of one that it references. Each further commit puts it off, up to 30 times `check_delay_ms`.
void add_checker(catalog::Catalog& catalog, sql::StatementRunner& statements, iceberg::ManifestCache& cache,
                 const Options& options);

enum class Again : bool { no, yes };

/// For a run at once. With Again::yes it does not skip the checks that have a current verdict.
void queue_now(catalog::Change& change, ObjectId table, Again again);

/// Whether a run is under way, or is waiting for other than a time to come.
Result<bool> is_queued(catalog::Catalog& catalog, TenantId tenant, ObjectId table);

}  // namespace carbon::quality
