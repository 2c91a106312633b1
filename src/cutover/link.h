#pragma once

#include "cutover/intents.h"

namespace carbon::cutover {

struct Linking {
  Kind kind = Kind::table;
  TableName source;
  TableName name;
  std::optional<ObjectId> id;  ///< by default that which a name spells, or else a new one
};

/// Gives an upstream's table a row, and so an id, a name and locations here. Harmless to repeat: it gives the row that
/// the table has, or null if it has been cut over and dropped. It authorizes nothing. A table that Carbon has sent
/// there is recorded as its sender's.
Result<TablePtr> link(const Session& session, const Linking& wanted, const Entry& entry);

/// Asks the upstream about a create. Gives the table if it has landed, and null if it has not, or not yet.
Result<TablePtr> settle_create(const Session& session, const Intent& intent);

}  // namespace carbon::cutover
