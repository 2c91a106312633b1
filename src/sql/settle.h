#pragma once

#include "sql/options.h"
#include "sql/statement.h"

namespace carbon::sql {

struct Finished {
  Manifest manifest;
  std::optional<std::string> small_result;
  std::size_t chunks_aside = 0;
};

/// Ends a statement, unless it has ended, on any replica. In one change, its operation is closed and the ledger asked:
/// a statement whose write is there has succeeded whatever `outcome` says, and any other can write nothing later. A
/// failure of the kind canceled is a cancellation.
Result<void> settle(catalog::Catalog& catalog, const Options& options, TenantId tenant, OperationId id,
                    const Result<Finished>& outcome, const Readings& readings = {});

/// Fails with canceled if the statement has been settled.
Result<void> check_unfinished(catalog::Draft& draft, OperationId id);

}  // namespace carbon::sql
