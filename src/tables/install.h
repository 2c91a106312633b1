#pragma once

#include "tables/next_version.h"

/// What happens to a version under the tenant's lock, whoever has swapped its pointer.
namespace carbon::catalog {

/// Whether the name, the row and its custody are still what the version was worked out from.
bool base_stands(const View& view, const NextVersion& next);

/// Fails if the id is, or has been, something else's.
Result<void> check_unused(Change& change, ObjectId id);

/// Decides again, and gives the row as it is to be stored.
Result<Table> admit(Change& change, const NextVersion& next);

/// Stores the row, and records it in the name of the change's caller. It checks nothing, and leaves the copy of the
/// metadata to the caller.
Result<TablePtr> install(Change& change, const NextVersion& next, Table row);

}  // namespace carbon::catalog
