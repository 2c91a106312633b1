#include "events/feed.h"

#include <algorithm>
#include <ranges>

namespace carbon::events {

void Feed::await(TenantId tenant, std::int64_t after, std::chrono::seconds timeout, Waiters::Resume resume) {
  const std::scoped_lock lock(mutex_);
  if (is_stopped_) return resume();
  const Instant until = this_instant() + timeout;
  Watch& watch = watches_[tenant];
  watch = {std::min(watch.after, after), std::max(watch.until, until)};
  waiters_.add(tenant, until, std::move(resume));
}

Result<void> Feed::poll() {
  std::unique_lock lock(mutex_);
  std::erase_if(watches_, [now = this_instant()](const auto& watch) { return watch.second.until < now; });
  const auto tenants = std::views::keys(watches_) | std::ranges::to<std::vector>();
  lock.unlock();
  const Instant since = this_instant();
  for (const TenantId tenant : tenants) {
    CARBON_ASSIGN(const catalog::StatePtr state, catalog_.states.current(tenant, since, Blocking::allowed));
    const std::scoped_lock again(mutex_);
    if (state->revision.seq <= watches_[tenant].after) continue;
    watches_.erase(tenant);
    waiters_.wake(tenant);
  }
  return {};
}

void Feed::stop() {
  const std::scoped_lock lock(mutex_);
  is_stopped_ = true;
  waiters_.wake_all();
}

}  // namespace carbon::events
