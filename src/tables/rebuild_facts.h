#pragma once

#include "auth/context.h"
#include "state/page.h"

namespace carbon::catalog {

struct Rebuilt {
  std::int64_t tables = 0;
  json::Array differences;
  std::optional<std::string> next;
};

/// Derives the facts of a page of live tables and views again, from their metadata and the ledger. With `mend` it
/// stores those that differ. It needs CATALOG_MANAGE_CONTENT on the tenant.
Result<Rebuilt> rebuild(const Context& context, const PageRequest& request, bool mend);

}  // namespace carbon::catalog
