#pragma once

#include <functional>
#include <map>
#include <shared_mutex>

#include "base/clock.h"
#include "catalog/draft.h"

namespace carbon::catalog {

/// Whether a call may wait. On an I/O thread it may not, and fails with would_block instead.
enum class Blocking : bool { never, allowed };

/// Holds each active tenant's state in memory, and is the only way to change one. Safe to share between threads.
class States {
 public:
  using Edit = std::function<Result<void>(Draft&)>;

  States(database::Database& database, const Clock& clock);
  ~States();

  /// It has every change that was acknowledged before the call.
  Result<StatePtr> current(TenantId tenant, Blocking blocking);

  /// Runs `edit` once under the tenant's lock, perhaps on another thread, and stores what it did, all or nothing.
  /// Edits that wait together share a transaction, each seeing those before it and each with its own outcome. On
  /// success the change is durable and current() has it. Any failure but outcome_unknown means that nothing changed.
  Result<void> change(TenantId tenant, const Edit& edit);

 private:
  struct Job;
  struct Slot;

  Slot& slot_of(TenantId tenant);
  Result<void> run(TenantId tenant, Slot& slot, Job& job);
  Result<void> run_batch(TenantId tenant, Slot& slot, std::span<Job* const> batch);

  database::Database& database_;
  const Clock& clock_;
  std::shared_mutex slots_mutex_;
  std::map<TenantId, std::unique_ptr<Slot>> slots_;
};

}  // namespace carbon::catalog
