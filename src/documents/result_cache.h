#pragma once

#include "base/lru_cache.h"
#include "base/named_locks.h"
#include "documents/standing.h"
#include "sql/statement_runner.h"

namespace carbon::documents {

/// Remembers which statement has the result of a query, and for whom it holds. The rows stay with that statement, so
/// they expire, count toward the quota and are erased as any other's. Safe to share between threads.
class ResultCache {
 public:
  struct Found {
    enum class Is : std::uint8_t {
      started,  ///< for the caller, just now
      kept,     ///< it has ended, and its result is the caller's too. Their reads have been audited
      awaited,  ///< another's, which may turn out to be so. Ask again once it has ended
    };
    Is is;
    sql::Statement statement;
  };
  enum class MayWait : bool { no, yes };

  /// For a query that `only_reads`.
  Result<Found> find_or_start(const catalog::View& view, sql::StatementRunner& statements, const sql::Query& query,
                              MayWait may_wait);
  /// Call when a statement that was started has ended. It only frees memory early.
  void look_again(const catalog::View& view, const sql::Query& query);

 private:
  /// A caller, and the tenant as it was before their statement.
  struct Origin {
    catalog::Context context;
    catalog::StatePtr state;
    access::Actor actor;
  };
  struct Run {
    OperationId statement;
    std::optional<std::string> standing;   ///< until it has ended, a guess
    std::shared_ptr<const Origin> origin;  ///< null once it has
  };
  struct Slot {
    std::optional<Footprint> footprint;  ///< of the run that ended last
    std::vector<Run> runs;
  };

  /// With the runs that have ended taken stock of. The key's lock must be held.
  Result<Slot> open(const catalog::View& view, const std::string& key, const Influences& influences);
  void store(const std::string& key, Slot slot);

  NamedLocks locks_;
  LruCache<Slot> slots_{32 * mib};
};

}  // namespace carbon::documents
