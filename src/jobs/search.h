#pragma once

#include "jobs/job.h"
#include "jobs/kind.h"

namespace carbon::jobs {

/// How the scheduler looks for work, with few queries and whatever the backlog.

/// Asks all finders in one query, which also looks for leases that have lapsed.
class Search {
 public:
  struct Lapse {
    TenantId tenant;
    Uuid id;
    Uuid attempt;
    std::int64_t lease_ms = 0;
  };

  /// The finder must outlive the search.
  void add(std::string_view kind, const Finder& finder);

  /// Queues what the finders have found, and gives the lapsed leases.
  Result<std::vector<Lapse>> run(database::Database& database, std::int64_t now_ms) const;

 private:
  std::string sql_ =
      "SELECT '' AS kind, tenant_id, id || ' ' || attempt || ' ' || lease_ms FROM jobs WHERE lease_ms < $1";
  std::vector<const Finder*> finders_;
};

struct Pending {
  std::string kind;
  TenantId tenant;
  std::string key;
  Uuid id;
  std::int64_t due_ms = 0;
};

/// For each kind and tenant, the earliest of the jobs that are due by then.
Result<std::vector<Pending>> first_pending(database::Database& database, std::int64_t until_ms);

}  // namespace carbon::jobs
