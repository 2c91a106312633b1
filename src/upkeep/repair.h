#pragma once

#include "iceberg/write/faults.h"
#include "sql/junction.h"
#include "upkeep/site.h"
#include "upkeep/step.h"

namespace carbon::upkeep {

Result<iceberg::Faults::Counts> faults_of(const Site& site);
/// As a list for a sentence.
std::string describe(const iceberg::Faults::Counts& faults);

/// Has the embedded engine mend the table's faults, as the maintenance principal. The site's own caller needs no
/// rights.
Result<void> repair(const Site& site, sql::Junction& junction, bool apply, Step& step);

}  // namespace carbon::upkeep
