#include "state/revocations.h"

namespace carbon::catalog {

std::int64_t Revocations::count_of(SubjectId caller) const {
  const std::int64_t* count = counts_.find(caller);
  return count != nullptr ? *count : 0;
}

std::vector<Uuid> Revocations::expired(std::int64_t now_ms, std::size_t limit) const {
  std::vector<Uuid> sessions;
  by_expiry_.scan(std::tuple<std::int64_t, Uuid>(), [&](const auto& key, Uuid session) {
    if (std::get<0>(key) > now_ms) return false;
    sessions.push_back(session);
    return sessions.size() < limit;
  });
  return sessions;
}

void Revocations::add(const Revocation& revocation) {
  by_session_.set(revocation.session, revocation);
  by_expiry_.set({revocation.expires_ms, revocation.session}, revocation.session);
  counts_.set(revocation.caller, count_of(revocation.caller) + 1);
}

void Revocations::remove(Uuid session) {
  const Revocation* found = by_session_.find(session);
  if (found == nullptr) return;
  const Revocation revocation = *found;
  by_session_.erase(session);
  by_expiry_.erase({revocation.expires_ms, session});
  const std::int64_t left = count_of(revocation.caller) - 1;
  left == 0 ? counts_.erase(revocation.caller) : counts_.set(revocation.caller, left);
}

}  // namespace carbon::catalog
