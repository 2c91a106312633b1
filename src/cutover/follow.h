#pragma once

#include "cutover/session.h"

namespace carbon::cutover {

struct Following {
  bool settles = false;  ///< judges the table's intents even if it has not moved
  Uuid acknowledged;     ///< an intent that the upstream has said has landed
  /// What the upstream had at some time after the row was read. It spares asking.
  const Entry* seen = nullptr;
};

/// Brings a fronted table's row up to what the upstream has now. The commits that have landed are recorded in their
/// senders' names, and anything else as a bypass. If the upstream has lost the table, it goes to the trash where names
/// are shared; otherwise this fails as if it did not exist. The row that it gives may have been cut over or dropped.
Result<TablePtr> follow(const Session& session, TablePtr table, const Following& how = {});

}  // namespace carbon::cutover
