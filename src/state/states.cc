#include "state/states.h"

#include <future>

namespace carbon::catalog {

States::States(const Registry& registry, database::Database& database, const Clock& clock)
    : registry_(registry),
      database_(database),
      clock_(clock),
      revision_reader_(database.is_shared() ? std::make_unique<RevisionReader>(registry, database, memory_) : nullptr) {
}

Result<StatePtr> States::current(TenantId tenant, Instant since, Blocking blocking) {
  if (!revision_reader_) since = {};  // every change is this process's own
  const auto known = memory_[tenant];
  if (StatePtr state = known->as_of(since)) return state;
  if (blocking == Blocking::never) return would_block("the tenant has to be read");
  if (revision_reader_) CARBON_TRY(await_confirmation(tenant));
  if (known->is_in_doubt()) {
    const Result<void> settled = change(tenant, [](Draft&) { return Result<void>(); });
    if (!settled) return unavailable("{}", settled.error().message);
  }
  return known->refresh(registry_, database_, tenant, since);
}

Result<void> States::await_confirmation(TenantId tenant) {
  std::promise<Result<void>> promise;
  std::future<Result<void>> confirmed = promise.get_future();
  revision_reader_->confirm(
      tenant, [held = std::move(promise)](const Result<void>& outcome) mutable { held.set_value(outcome); });
  return confirmed.get();
}

Result<void> States::change(TenantId tenant, const Edit& edit) {
  const auto held = queues_[tenant];
  Queue& queue = *held;
  Waiting own{edit};
  std::unique_lock lock(queue.mutex);
  queue.waiting.push_back(&own);
  own.woken.wait(lock, [&] { return own.done || !queue.busy; });
  if (own.done) return own.outcome;

  queue.busy = true;
  const std::vector<Waiting*> batch = std::exchange(queue.waiting, {});
  lock.unlock();
  const Result<void> stored = without_exceptions([&] { return run_batch(tenant, batch); });
  lock.lock();
  for (Waiting* const each : batch) {
    // Refusals are overwritten too, since they may rest on an edit that was not stored.
    if (!stored) each->outcome = stored;
    each->done = true;
    each->woken.notify_one();
  }
  queue.busy = false;
  if (!queue.waiting.empty()) queue.waiting.front()->woken.notify_one();
  return own.outcome;
}

Result<void> States::run_batch(TenantId tenant, std::span<Waiting* const> batch) {
  const auto known = memory_[tenant];
  // Reading a whole tenant is too slow for under the lock.
  if (!known->last()) CARBON_TRY(known->refresh(registry_, database_, tenant, {}));

  // Taken first: a process that is frozen after the lock was granted loses it, and does not notice at once.
  const Instant began = this_instant();
  CARBON_ASSIGN(const auto transaction, database_.begin(database::Mode::write));
  CARBON_ASSIGN(const ledger::Revision revision, ledger::lock_revision(*transaction, tenant));
  StatePtr base = known->last();
  if (base->revision != revision) {
    CARBON_ASSIGN(base, load_state(registry_, *transaction, tenant, base));
  }
  known->settle(base, began);

  std::map<TenantId, State> next{{tenant, *base}};
  bool wrote = false;
  for (Waiting* const own : batch) {
    Draft draft(registry_, tenant, next[tenant], *transaction, clock_.now_ms(), &memory_);
    own->outcome = without_exceptions([&] { return own->edit(draft); });
    if (!own->outcome) continue;
    wrote = draft.finish() || wrote;
    next[tenant] = draft.state();
    for (const Draft& inside : draft.entered()) next[inside.tenant()] = inside.state();
  }
  if (!wrote) return {};

  const Instant committing = this_instant();
  Result<void> committed = transaction->commit();
  const bool has_entries = next[tenant].revision != base->revision;
  for (auto& [changed, state] : next) {
    if (committed) memory_[changed]->offer(std::make_shared<const State>(std::move(state)), committing);
    if (failed_with(committed, ErrorKind::outcome_unknown)) memory_[changed]->doubt();
  }
  if (committed && has_entries && on_change) on_change();
  return committed;
}

void States::forget_idle(std::int64_t idle_ms) {
  memory_.drop_if(clock_.now_ms(), [&](TenantId tenant, const TenantMemory& known, std::int64_t unused_ms) {
    if (tenant.is_nil() || tenant == revocation_list || known.is_in_doubt()) return false;
    const StatePtr state = known.last();
    return unused_ms >= idle_ms || !state || !state->tenant(tenant);
  });
  queues_.drop_if(clock_.now_ms(), [](TenantId, const Queue&, std::int64_t unused_ms) { return unused_ms > 0; });
}

}  // namespace carbon::catalog
