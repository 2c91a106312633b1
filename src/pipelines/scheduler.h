#pragma once

#include "pipelines/options.h"
#include "sql/statement_runner.h"

namespace carbon::pipelines {

/// Adds schedules to the catalog, and the job that runs them.
void add_scheduler(catalog::Catalog& catalog, sql::StatementRunner& statements, const Options& options);

}  // namespace carbon::pipelines
