#pragma once

#include "catalog/catalog.h"

namespace carbon::catalog {

/// Whether this replica is the one to do the job now. Ask again before each step.
Result<bool> take_turn(Catalog& catalog, std::string_view job);

/// Deletes the revocations, the idempotency keys and the access events that have had their time.
Result<void> sweep_records(Catalog& catalog);

}  // namespace carbon::catalog
