#pragma once

#include "catalog/state.h"
#include "database/database.h"

/// How a State is read from the database.
namespace carbon::catalog {

/// The kinds of row that a State holds. A ledger entry names each row that it changed as `KIND KEY`.
enum class RowKind : std::uint8_t {
  document,
  tenant,
  settings,
  revocation,
  subject,
  memberships,
  grant,
  space,
  table,
  labels,
  foreign,
  policy,
  projection
};
inline constexpr EnumNames<RowKind, 13> row_kinds{{"document", "tenant", "settings", "revocation", "subject",
                                                   "memberships", "grant", "namespace", "table", "labels", "foreign",
                                                   "policy", "projection"}};

/// The tenant as the transaction sees it. If `known`, which may be null, is a recent point of the same history, only
/// the rows that the ledger names are read; if nothing has changed, it is itself the result.
Result<StatePtr> load_state(database::Transaction& transaction, TenantId tenant, const StatePtr& known);

}  // namespace carbon::catalog
