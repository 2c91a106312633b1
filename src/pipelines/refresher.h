#pragma once

#include "pipelines/options.h"
#include "sql/statement_runner.h"

namespace carbon::pipelines {

/// Adds materialized views to the catalog: their rows, their part in commits, and the jobs that keep their lags.
void add_refresher(catalog::Catalog& catalog, sql::StatementRunner& statements, const Options& options);

}  // namespace carbon::pipelines
