#pragma once

#include <mutex>
#include <shared_mutex>
#include <unordered_map>

#include "base/clock.h"
#include "catalog/state.h"
#include "database/database.h"

namespace carbon::catalog {

/// What this process knows of one tenant: a state, and an instant up to which it has all that was acknowledged. Safe to
/// share between threads.
class Known {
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
  Result<StatePtr> refresh(database::Database& database, TenantId tenant, Instant since);

 private:
  void take(StatePtr state, Instant began);

  std::mutex refreshing_;
  mutable std::mutex mutex_;
  StatePtr state_;
  Instant complete_at_;
  Instant taken_at_;
  bool in_doubt_ = false;
};

/// A value for each tenant that has been asked for. It stays where it is. Safe to share between threads.
template <class Value>
class ByTenant {
 public:
  Value& operator[](TenantId tenant) {
    {
      const std::shared_lock lock(mutex_);
      if (const auto found = values_.find(tenant); found != values_.end()) return found->second;
    }
    const std::scoped_lock lock(mutex_);
    return values_[tenant];
  }

 private:
  std::shared_mutex mutex_;
  std::unordered_map<TenantId, Value, UuidHash> values_;
};

using Memory = ByTenant<Known>;

}  // namespace carbon::catalog
