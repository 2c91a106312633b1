#pragma once

#include "auth/catalog.h"
#include "base/waiters.h"

namespace carbon::events {

/// Requests that wait for a tenant's next ledger entry. It looks for those by itself, so no commit pays for them, and
/// those of other replicas count too. Safe to share between threads.
class Feed {
 public:
  explicit Feed(catalog::Catalog& catalog) : catalog_(catalog) {}
  ~Feed() { stop(); }

  /// Calls `resume` once: when the ledger may have passed `after`, or after `timeout`. It does not block.
  void await(TenantId tenant, std::int64_t after, std::chrono::seconds timeout, Waiters::Resume resume);
  /// To be called many times a second.
  Result<void> poll();
  /// Ends all waits, and all later ones at once.
  void stop();

 private:
  struct Watch {
    std::int64_t after = INT64_MAX;
    Instant until;
  };

  catalog::Catalog& catalog_;
  Waiters waiters_;
  std::mutex mutex_;
  std::map<TenantId, Watch> watches_;
  bool is_stopped_ = false;
};

}  // namespace carbon::events
