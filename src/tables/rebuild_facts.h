#pragma once

#include "auth/context.h"
#include "state/names.h"
#include "state/page.h"

namespace carbon::catalog {

struct Difference {
  TableName table;
  std::string table_id;
  std::string fact;
  json::Raw<> stored;
  json::Raw<> derived;

  static json::About about() { return {.flat = "table"}; }
};

struct Rebuilt {
  std::int64_t tables = 0;
  std::vector<Difference> differences;
  json::Nullable<json::Cursor> next;
};

/// Derives the facts of a page of live tables and views again, from their metadata and the ledger. With `mend` it
/// stores those that differ. It needs CATALOG_MANAGE_CONTENT on the tenant.
Result<Rebuilt> rebuild(const Context& context, const PageRequest& request, bool mend);

}  // namespace carbon::catalog
