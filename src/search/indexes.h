#pragma once

#include <shared_mutex>

#include "auth/catalog.h"
#include "search/index.h"
#include "tables/foreign_outlines.h"

namespace carbon::search {

/// Each tenant's index, built in memory by its first search, and brought up to date from the ledger by later ones. So
/// no commit pays for it, and it is never behind. Safe to share between threads.
class Indexes {
 public:
  Indexes(catalog::Catalog& catalog, catalog::ForeignOutlines foreign)
      : catalog_(catalog), foreign_(std::move(foreign)) {}

  /// In an index that has all up to `revision`, at least.
  Result<std::vector<Index::Hit>> search(TenantId tenant, ledger::Revision revision, const Index::Query& query);
  /// Frees those that have not been searched for an hour.
  void forget_idle();

 private:
  struct Entry {
    std::shared_mutex mutex;
    std::optional<ledger::Revision> revision;
    Index index;
    Instant used;  ///< under the mutex of all entries
  };

  Result<void> catch_up(TenantId tenant, Entry& entry);

  catalog::Catalog& catalog_;
  const catalog::ForeignOutlines foreign_;
  std::mutex mutex_;
  std::map<TenantId, std::shared_ptr<Entry>> entries_;
};

}  // namespace carbon::search
