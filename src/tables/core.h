#pragma once

#include "auth/catalog.h"

namespace carbon::catalog {

/// Registers the tables and the jobs of `auth/`, `admin/` and `tables/`.
void add_core(Catalog& catalog);

}  // namespace carbon::catalog
