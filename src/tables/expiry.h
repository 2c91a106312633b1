#pragma once

#include "auth/catalog.h"

namespace carbon::catalog {

/// Registers the jobs that move on the tables whose time in a stage is over: abandoned staged creates, the trash, and
/// locations that were held for living keys. A table whose files may have to go gets a `purge` job of its own, which
/// deletes them only after storing a stage that nothing brings back.
void add_expiry(Catalog& catalog);

}  // namespace carbon::catalog
