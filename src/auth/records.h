#pragma once

#include "auth/catalog.h"

namespace carbon::catalog {

/// Registers what requests leave in the database, and the job that deletes the revocations, idempotency keys and access
/// events that have had their time.
void add_records(Catalog& catalog);

}  // namespace carbon::catalog
