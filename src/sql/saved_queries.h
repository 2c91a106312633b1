#pragma once

#include "auth/context.h"
#include "state/page.h"

/// Statements that people keep for later. Each is its owner's alone, and goes when its owner is deleted. They are notes
/// and not part of the catalog, so the ledger does not have them.
namespace carbon::sql {

struct SavedQuery {
  Uuid id;
  std::string name;
  catalog::Path space;
  std::string text;
  std::int64_t updated_ms = 0;
  std::int64_t version = 0;
};

/// With a nil id it makes a new one; otherwise it replaces that one, and fails with commit_failed if `version` is
/// given and no longer its own.
Result<SavedQuery> save_query(const catalog::Context& context, SavedQuery query);
Result<SavedQuery> find_query(const catalog::Context& context, Uuid id);
/// In order of id.
Result<catalog::Page<SavedQuery>> list_queries(const catalog::Context& context, const catalog::PageRequest& request);
Result<void> delete_query(const catalog::Context& context, Uuid id);

}  // namespace carbon::sql
