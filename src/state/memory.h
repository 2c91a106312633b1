#pragma once

#include <atomic>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "base/clock.h"
#include "database/database.h"
#include "state/registry.h"
#include "state/state.h"

namespace carbon::catalog {

/// What this process knows of one tenant: a state, and an instant up to which it has all that was acknowledged. Safe to
/// share between threads.
class TenantMemory {
 public:
  /// If it has all that was acknowledged before `since`; else null.
  StatePtr as_of(Instant since) const;
  /// However old; null if there is none.
  StatePtr last() const;

  /// A read that began at `began` has shown this revision. False if that is not the one in memory.
  bool confirm(const ledger::Revision& revision, Instant began);
  /// Offers a state that was read, or committed, from `began` on. It is passed over if a later one is known.
  void offer(StatePtr state, Instant began);

  /// After a commit whose outcome is unknown, nothing is believed until settle(), which is for a state that was read
  /// under the tenant's lock: a plain read can miss a commit that is still in flight.
  void doubt();
  void settle(StatePtr state, Instant began);
  bool is_in_doubt() const;

  /// Reads what has changed, unless another thread does so first. May block.
  Result<StatePtr> refresh(const Registry& registry, database::Database& database, TenantId tenant, Instant since);

 private:
  void take(StatePtr state, Instant began);

  std::mutex refreshing_;
  mutable std::mutex mutex_;
  StatePtr state_;
  Instant complete_at_;
  Instant taken_at_;
  bool in_doubt_ = false;
};

/// A value for each tenant that is in use. Safe to share between threads.
template <class Value>
class ByTenant {
 public:
  std::shared_ptr<Value> operator[](TenantId tenant) {
    {
      const std::shared_lock lock(mutex_);
      if (const auto found = slots_.find(tenant); found != slots_.end()) return found->second.use();
    }
    const std::scoped_lock lock(mutex_);
    return slots_[tenant].use();
  }

  /// Drops the values that nobody holds and that `may_go` allows. That is told how long each has not been asked for,
  /// to within the time between two calls.
  void drop_if(std::int64_t now_ms, const std::function<bool(TenantId, const Value&, std::int64_t idle_ms)>& may_go) {
    std::vector<std::shared_ptr<Value>> dropped;  // freed after the lock
    const std::scoped_lock lock(mutex_);
    for (auto next = slots_.begin(); next != slots_.end();) {
      Slot& slot = next->second;
      if (slot.was_used.exchange(false)) slot.used_ms = now_ms;
      const bool goes = slot.value.use_count() == 1 && may_go(next->first, *slot.value, now_ms - slot.used_ms);
      if (goes) dropped.push_back(std::move(slot.value));
      next = goes ? slots_.erase(next) : std::next(next);
    }
  }

  /// Of tenants proper.
  std::size_t size() {
    const std::shared_lock lock(mutex_);
    return slots_.size() - slots_.count({}) - slots_.count(revocation_list);
  }

 private:
  struct Slot {
    std::shared_ptr<Value> value = std::make_shared<Value>();
    std::atomic<bool> was_used = false;
    std::int64_t used_ms = 0;

    std::shared_ptr<Value> use() {
      was_used.store(true, std::memory_order_relaxed);
      return value;
    }
  };

  std::shared_mutex mutex_;
  std::unordered_map<TenantId, Slot, UuidHash> slots_;
};

using Memory = ByTenant<TenantMemory>;

}  // namespace carbon::catalog
