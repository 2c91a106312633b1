#include "state/memory.h"

#include "state/loading.h"

namespace carbon::catalog {

StatePtr TenantMemory::as_of(Instant since) const {
  const std::scoped_lock lock(mutex_);
  return !in_doubt_ && complete_at_ > since ? state_ : nullptr;
}

StatePtr TenantMemory::last() const {
  const std::scoped_lock lock(mutex_);
  return state_;
}

bool TenantMemory::confirm(const ledger::Revision& revision, Instant began) {
  const std::scoped_lock lock(mutex_);
  if (!state_ || state_->revision != revision) return false;
  complete_at_ = std::max(complete_at_, began);
  return true;
}

void TenantMemory::offer(StatePtr state, Instant began) {
  const std::scoped_lock lock(mutex_);
  take(std::move(state), began);
}

void TenantMemory::take(StatePtr state, Instant began) {
  if (state_ && state_->revision == state->revision) {
    complete_at_ = std::max(complete_at_, began);
    // A read that began after this state was taken, and still shows less, has found a history that was rewound.
  } else if (!state_ || state->revision.seq > state_->revision.seq || began > taken_at_) {
    state_ = std::move(state);
    complete_at_ = began;
    taken_at_ = this_instant();
  }
}

void TenantMemory::doubt() {
  const std::scoped_lock lock(mutex_);
  in_doubt_ = true;
}

void TenantMemory::settle(StatePtr state, Instant began) {
  const std::scoped_lock lock(mutex_);
  take(std::move(state), began);
  in_doubt_ = false;
}

bool TenantMemory::is_in_doubt() const {
  const std::scoped_lock lock(mutex_);
  return in_doubt_;
}

Result<StatePtr> TenantMemory::refresh(const Registry& registry, database::Database& database, TenantId tenant,
                                       Instant since) {
  const std::scoped_lock only_reader(refreshing_);
  if (StatePtr state = as_of(since)) return state;
  const Instant began = this_instant();
  CARBON_ASSIGN(const auto transaction, database.begin(database::Mode::read));
  CARBON_ASSIGN(StatePtr state, load_state(registry, *transaction, tenant, last()));
  offer(state, began);
  return state;
}

}  // namespace carbon::catalog
