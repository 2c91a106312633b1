#include "catalog/states.h"

#include <future>

namespace carbon::catalog {

States::States(database::Database& database, const Clock& clock)
    : database_(database),
      clock_(clock),
      revision_reader_(database.is_shared() ? std::make_unique<RevisionReader>(database, memory_) : nullptr) {}

Result<StatePtr> States::current(TenantId tenant, Instant since, Blocking blocking) {
  if (!revision_reader_) since = {};  // every change is this process's own
  Known& known = memory_[tenant];
  if (StatePtr state = known.as_of(since)) return state;
  if (blocking == Blocking::never) return would_block("the tenant has to be read");
  if (revision_reader_) CARBON_TRY(await_confirmation(tenant));
  if (known.is_in_doubt()) {
    const Result<void> settled = change(tenant, [](Draft&) { return Result<void>(); });
    if (!settled) return unavailable("{}", settled.error().message);
  }
  return known.refresh(database_, tenant, since);
}

Result<void> States::await_confirmation(TenantId tenant) {
  std::promise<Result<void>> promise;
  std::future<Result<void>> confirmed = promise.get_future();
  revision_reader_->confirm(
      tenant, [held = std::move(promise)](const Result<void>& outcome) mutable { held.set_value(outcome); });
  return confirmed.get();
}

Result<void> States::change(TenantId tenant, const Edit& edit) {
  Queue& queue = queues_[tenant];
  Job job{edit};
  std::unique_lock lock(queue.mutex);
  queue.waiting.push_back(&job);
  job.turn.wait(lock, [&] { return job.done || !queue.busy; });
  if (job.done) return job.outcome;

  queue.busy = true;
  const std::vector<Job*> batch = std::exchange(queue.waiting, {});
  lock.unlock();
  const Result<void> stored = without_exceptions([&] { return run_batch(tenant, batch); });
  lock.lock();
  for (Job* const each : batch) {
    // Refusals are overwritten too, since they may rest on an edit that was not stored.
    if (!stored) each->outcome = stored;
    each->done = true;
    each->turn.notify_one();
  }
  queue.busy = false;
  if (!queue.waiting.empty()) queue.waiting.front()->turn.notify_one();
  return job.outcome;
}

Result<void> States::run_batch(TenantId tenant, std::span<Job* const> batch) {
  Known& known = memory_[tenant];
  // Reading a whole tenant is too slow for under the lock.
  if (!known.last()) CARBON_TRY(known.refresh(database_, tenant, {}));

  // Taken first: a process that is frozen after the lock was granted loses it, and does not notice at once.
  const Instant began = this_instant();
  CARBON_ASSIGN(const auto transaction, database_.begin(database::Mode::write));
  CARBON_ASSIGN(const ledger::Revision revision, ledger::lock_revision(*transaction, tenant));
  StatePtr base = known.last();
  if (base->revision != revision) {
    CARBON_ASSIGN(base, load_state(*transaction, tenant, base));
  }
  known.settle(base, began);

  std::map<TenantId, State> next{{tenant, *base}};
  bool wrote = false;
  for (Job* const job : batch) {
    Draft draft(tenant, next[tenant], *transaction, clock_.now_ms(), &memory_);
    job->outcome = without_exceptions([&] { return job->edit(draft); });
    if (!job->outcome) continue;
    wrote = draft.finish() || wrote;
    next[tenant] = draft.state();
    for (const Draft& inside : draft.entered()) next[inside.tenant()] = inside.state();
  }
  if (!wrote) return {};

  const Instant committing = this_instant();
  Result<void> committed = transaction->commit();
  for (auto& [changed, state] : next) {
    if (committed) memory_[changed].offer(std::make_shared<const State>(std::move(state)), committing);
    if (failed_with(committed, ErrorKind::outcome_unknown)) memory_[changed].doubt();
  }
  return committed;
}

}  // namespace carbon::catalog
