#pragma once

#include <atomic>

#include "base/worker_pool.h"
#include "sql/junction.h"
#include "upkeep/runs.h"
#include "upkeep/schedule.h"
#include "upkeep/site.h"

namespace carbon::upkeep {

/// Does this process's share of the upkeep, on threads of its own. Safe to share between threads.
class Keeper {
 public:
  enum class Survey : std::uint8_t { health, dry_run, size, recent_sizes };
  /// A table's health, its sizes, or `{"steps": [...]}` of a run.
  using Done = std::function<void(Result<json::Object>)>;

  Keeper(catalog::Catalog& catalog, sql::Junction& junction, const Options& options);
  ~Keeper() { stop(); }

  /// Interrupts its runs. The junction must still be open.
  void stop();

  const Options& options() const { return options_; }

  /// Looks at a table with the caller's rights, which must include TABLE_READ_DATA, and changes nothing. It does not
  /// block, and calls `done` once.
  void survey(const catalog::Context& context, ObjectId table, Survey what, const Done& done);
  /// Has the tenant's pending runs taken up now.
  void wake(TenantId tenant);

  /// To be called every second, each from one thread.
  Result<void> schedule() { return schedule_.queue_due_runs(); }
  /// Renews its leases, and takes up the runs that are pending.
  Result<void> tend();
  /// See upgrade.h. It blocks.
  Result<void> repair_after_upgrade();

 private:
  /// A tenant has one run at a time in each process.
  struct Turn {
    std::optional<OperationId> run;  ///< under the mutex
    std::atomic<bool> is_lost = false;
  };

  Result<bool> take_next(TenantId tenant, Turn& turn);
  Result<Site> look(const Run& run, const Turn& turn);
  Result<void> check_running() const;

  catalog::Catalog& catalog_;
  sql::Junction& junction_;
  const Options options_;
  Schedule schedule_{catalog_, options_};
  std::atomic<bool> stopping_ = false;
  std::int64_t next_repairs_ms_ = 0;
  std::mutex mutex_;
  std::map<TenantId, std::shared_ptr<Turn>> turns_;
  WorkerPool runs_;
  WorkerPool surveys_;
};

}  // namespace carbon::upkeep
