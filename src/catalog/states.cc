#include "catalog/states.h"

#include <atomic>
#include <condition_variable>

#include "catalog/rows.h"

namespace carbon::catalog {

struct States::Job {
  const Edit* edit = nullptr;  ///< null if it only wants the state loaded
  Result<void> outcome;
  bool done = false;
};

struct States::Slot {
  std::atomic<StatePtr> state;  ///< null until loaded

  std::mutex mutex;
  std::condition_variable turn;
  std::vector<Job*> waiting;
  bool busy = false;  ///< while one thread runs a batch

  /// Whether a commit's outcome is unknown. Only the tenant's lock settles that: a plain read can miss a commit that is
  /// still in flight. It belongs to the thread that runs the batch.
  bool unsettled = false;
};

States::States(database::Database& database, const Clock& clock) : database_(database), clock_(clock) {}
States::~States() = default;

States::Slot& States::slot_of(TenantId tenant) {
  {
    const std::shared_lock lock(slots_mutex_);
    if (const auto found = slots_.find(tenant); found != slots_.end()) return *found->second;
  }
  const std::scoped_lock lock(slots_mutex_);
  return *slots_.try_emplace(tenant, std::make_unique<Slot>()).first->second;
}

Result<StatePtr> States::current(TenantId tenant, Blocking blocking) {
  Slot& slot = slot_of(tenant);
  while (true) {
    if (StatePtr state = slot.state.load()) return state;
    if (blocking == Blocking::never) return would_block("the tenant is not in memory");
    Job load;
    if (const Result<void> loaded = run(tenant, slot, load); !loaded) return unavailable("{}", loaded.error().message);
  }
}

Result<void> States::change(TenantId tenant, const Edit& edit) {
  Job job{.edit = &edit};
  return run(tenant, slot_of(tenant), job);
}

Result<void> States::run(TenantId tenant, Slot& slot, Job& job) {
  std::unique_lock lock(slot.mutex);
  slot.waiting.push_back(&job);
  slot.turn.wait(lock, [&] { return job.done || !slot.busy; });
  if (job.done) return job.outcome;

  slot.busy = true;
  const std::vector<Job*> batch = std::exchange(slot.waiting, {});
  lock.unlock();
  const Result<void> stored = without_exceptions([&] { return run_batch(tenant, slot, batch); });
  lock.lock();
  for (Job* const each : batch) {
    // Refusals are overwritten too, since they may rest on an edit that was not stored.
    if (!stored) each->outcome = stored;
    each->done = true;
  }
  slot.busy = false;
  slot.turn.notify_all();
  return job.outcome;
}

Result<void> States::run_batch(TenantId tenant, Slot& slot, std::span<Job* const> batch) {
  if (!slot.state.load() && !slot.unsettled) {
    CARBON_ASSIGN(const auto reading, database_.begin_read());
    CARBON_ASSIGN(State loaded, rows::load_state(*reading, tenant));
    slot.state = std::make_shared<const State>(std::move(loaded));
  }
  if (!slot.unsettled && std::ranges::all_of(batch, [](const Job* job) { return job->edit == nullptr; })) return {};

  CARBON_ASSIGN(const auto transaction, database_.begin_write());
  CARBON_ASSIGN(const ledger::Revision revision, ledger::lock_revision(*transaction, tenant));
  if (slot.unsettled || slot.state.load()->revision != revision) {
    CARBON_ASSIGN(State loaded, rows::load_state(*transaction, tenant));
    slot.state = std::make_shared<const State>(std::move(loaded));
    slot.unsettled = false;
  }

  auto next = std::make_shared<State>(*slot.state.load());
  bool wrote = false;
  for (Job* const job : batch) {
    if (job->edit == nullptr) continue;
    Draft draft(tenant, *next, *transaction, clock_.now_ms());
    job->outcome = without_exceptions([&] { return (*job->edit)(draft); });
    if (!job->outcome) continue;
    const std::vector<database::Statement> writes = draft.finish();
    CARBON_TRY(transaction->run_all(writes));
    wrote = wrote || !writes.empty();
    *next = draft.state();
  }
  if (!wrote) return {};

  Result<void> committed = transaction->commit();
  slot.unsettled = !committed;
  slot.state = committed ? std::move(next) : nullptr;
  return committed;
}

}  // namespace carbon::catalog
