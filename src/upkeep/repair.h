#pragma once

#include "iceberg/write/faults.h"
#include "sql/statement_runner.h"
#include "upkeep/open_table.h"
#include "upkeep/step.h"

namespace carbon::upkeep {

Result<iceberg::Faults::Counts> faults_of(const OpenTable& opened);
/// As a list for a sentence.
std::string describe(const iceberg::Faults::Counts& faults);

/// Has the embedded engine mend the table's faults, as the maintenance principal. The opened's own caller needs no
/// rights.
Result<void> repair(const OpenTable& opened, sql::StatementRunner& statements, bool apply, Step& step);

}  // namespace carbon::upkeep
