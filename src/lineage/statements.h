#pragma once

#include "auth/context.h"

namespace carbon::lineage {

/// A CommitParticipant. If the commit is a SQL statement's, and makes a table, a view or a snapshot, each other table
/// and view that its engine has loaded for it is a source. A table also gets the lineage of its columns, and their
/// protection.
Result<void> record_statement_inputs(catalog::Change& change, const catalog::TablePtr& before,
                                     const catalog::Table& after, const ledger::Entry& entry);

}  // namespace carbon::lineage
