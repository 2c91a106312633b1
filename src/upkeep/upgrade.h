#pragma once

#include "sql/statement_runner.h"
#include "upkeep/open_table.h"

namespace carbon::upkeep {

/// Registers the job that looks once at each table which an earlier release may have written with DuckDB's Iceberg
/// extension, and repairs it if it has faults. A sound table leaves no trace, and one in the trash waits.
void add_upgrade_repairs(catalog::Catalog& catalog, sql::StatementRunner& statements);

}  // namespace carbon::upkeep
