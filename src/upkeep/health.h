#pragma once

#include "upkeep/open_table.h"

namespace carbon::upkeep {

/// As the API shows it. It reads every manifest, and lists the table's locations.
Result<json::Object> health_of(const OpenTable& opened, bool has_spark);

}  // namespace carbon::upkeep
