#pragma once

#include "catalog/catalog.h"

namespace carbon::catalog {

/// Moves on the tables whose time in a stage is over: abandoned staged creates, the trash, and locations that were held
/// for living keys. Deletes files only for a purge, and only after storing a stage that nothing brings back. Safe to
/// repeat and to interrupt. One table's failure does not hold up the others; the last is returned. While the catalog
/// is paused it does nothing.
Result<void> expire_tables(Catalog& catalog);

}  // namespace carbon::catalog
