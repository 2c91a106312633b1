#pragma once

#include "database/database.h"
#include "state/registry.h"
#include "state/state.h"

/// How a State is read from the database.
namespace carbon::catalog {

/// The tenant as the transaction sees it. If `known`, which may be null, is a recent point of the same history, only
/// the rows that the ledger names are read; if nothing has changed, it is itself the result.
Result<StatePtr> load_state(const Registry& registry, database::Transaction& transaction, TenantId tenant,
                            const StatePtr& known);

}  // namespace carbon::catalog
