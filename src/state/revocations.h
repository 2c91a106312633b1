#pragma once

#include <tuple>
#include <vector>

#include "base/ids.h"
#include "base/persistent_map.h"

namespace carbon::catalog {

/// The revoked sessions of all tenants are the state of this id, which no tenant has. So replicas follow them as they
/// follow any state, yet signing out takes no tenant's lock and adds nothing to a ledger that is kept for good.
inline constexpr TenantId revocation_list{{0x5c1e'9d0b'73a4'4f62, 0x9b37'e0c8'41d5'a6f9}};

struct Revocation {
  Uuid session;
  SubjectId caller;         ///< whose session it was
  std::int64_t expires_ms;  ///< by then all its tokens have expired
};

/// A copy costs next to nothing and is independent.
class Revocations {
 public:
  bool contains(Uuid session) const { return by_session_.find(session) != nullptr; }
  std::int64_t count_of(SubjectId caller) const;
  /// The oldest first, and at most `limit`.
  std::vector<Uuid> expired(std::int64_t now_ms, std::size_t limit) const;

  /// The session must not be there yet.
  void add(const Revocation& revocation);
  /// Does nothing if the session is not there.
  void remove(Uuid session);

 private:
  PersistentMap<Uuid, Revocation> by_session_;
  PersistentMap<std::tuple<std::int64_t, Uuid>, Uuid> by_expiry_;
  PersistentMap<SubjectId, std::int64_t> counts_;
};

}  // namespace carbon::catalog
