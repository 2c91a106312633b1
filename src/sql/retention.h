#pragma once

#include "auth/catalog.h"
#include "sql/options.h"

namespace carbon::sql {

/// Registers the jobs that delete results and statements which have had their time. `options` must outlive them.
void add_retention(catalog::Catalog& catalog, const Options& options);

}  // namespace carbon::sql
