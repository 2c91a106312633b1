#pragma once

#include <condition_variable>
#include <functional>

#include "base/blocking.h"
#include "state/draft.h"
#include "state/revision_reader.h"

namespace carbon::catalog {

/// Holds each active tenant's state in memory, and is the only way to change one. Safe to share between threads.
class States {
 public:
  using Edit = std::function<Result<void>(Draft&)>;

  States(const Registry& registry, database::Database& database, const Clock& clock);

  /// It has every change that was acknowledged, by any replica, before `since`.
  Result<StatePtr> current(TenantId tenant, Instant since, Blocking blocking);
  Result<StatePtr> latest(TenantId tenant) { return current(tenant, this_instant(), Blocking::allowed); }
  /// However old; null if there is none. For guesses only.
  StatePtr in_memory(TenantId tenant) { return memory_[tenant]->last(); }

  /// Null if this process has the database to itself. Otherwise current() would block until this has confirmed.
  RevisionReader* revision_reader() { return revision_reader_.get(); }

  /// Runs `edit` once under the tenant's lock, perhaps on another thread, and stores what it did, all or nothing.
  /// Edits that wait together share a transaction, each seeing those before it and each with its own outcome. On
  /// success the change is durable and current() has it. Any failure but outcome_unknown means that nothing changed.
  Result<void> change(TenantId tenant, const Edit& edit);

  /// Drops from memory the tenants that have been removed, or have not been asked for in that time.
  void forget_idle(std::int64_t idle_ms);
  std::size_t count_in_memory() { return memory_.size(); }

  /// Called after each change that has added to a ledger. It must be quick, and be set before the first.
  std::function<void()> on_change;

 private:
  struct Waiting {
    const Edit& edit;
    Result<void> outcome;
    bool done = false;
    std::condition_variable woken;
  };

  struct Queue {
    std::mutex mutex;
    std::vector<Waiting*> waiting;
    bool busy = false;  ///< while one thread runs a batch
  };

  Result<void> await_confirmation(TenantId tenant);
  Result<void> run_batch(TenantId tenant, std::span<Waiting* const> batch);

  const Registry& registry_;
  database::Database& database_;
  const Clock& clock_;
  Memory memory_;
  ByTenant<Queue> queues_;
  const std::unique_ptr<RevisionReader> revision_reader_;
};

}  // namespace carbon::catalog
