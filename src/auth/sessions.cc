#include "auth/sessions.h"

#include <algorithm>

#include "auth/authentication.h"
#include "auth/logins.h"

namespace carbon::catalog {
namespace {

constexpr std::int64_t max_revocations_per_caller = 10'000;
constexpr std::size_t revocations_per_sweep = 5000;
/// For renewals that are under way during a revocation, and for replicas whose clocks differ.
constexpr std::int64_t revocation_margin_ms = 60'000;

/// Someone external cannot renew without end. The provider's token expires within `token_seconds` of any other token
/// of the session, and its last exchange is renewed for no longer than that again.
bool is_long_over(const identity::Claims& claims, std::int64_t now_ms) {
  return claims.who.external && !claims.mandate &&
         now_ms > claims.expires_ms + (2 * claims.session.token_seconds * 1000) + revocation_margin_ms;
}

}  // namespace

Result<void> check_session(Catalog& catalog, const identity::Caller& caller, Blocking blocking) {
  const identity::Claims& claims = caller.claims;
  if (claims.session.id.is_nil()) return {};
  CARBON_ASSIGN(const StatePtr list, catalog.states.current(revocation_list, caller.arrived, blocking));
  const auto is_revoked = [&](Uuid session) { return list->revocations.contains(session); };
  if (is_revoked(claims.session.id) ||
      (claims.mandate && std::ranges::any_of(claims.mandate->source_sessions, is_revoked))) {
    return unauthenticated("The token has been revoked: its session was ended. Sign in again");
  }
  return {};
}

Result<std::string> revoke_token(Catalog& catalog, std::string_view token, Instant arrived) {
  const Result<identity::Caller> caller = is_refresh_token(token) ? authenticate_login(catalog, token, arrived)
                                                                  : authenticate_expired(catalog, token, arrived);
  if (failed_with(caller, ErrorKind::unauthenticated)) return "";
  CARBON_TRY(caller);
  if (is_long_over(caller->claims, catalog.clock.now_ms())) return "";
  const identity::Session& session = caller->claims.session;
  const Result<void> revoked = catalog.states.change(revocation_list, [&](Draft& draft) -> Result<void> {
    const Revocations& revocations = draft.state().revocations;
    if (revocations.contains(session.id)) return {};
    if (revocations.count_of(caller->id()) >= max_revocations_per_caller) {
      return too_large(
          "The token was not revoked: {} has ended {} sessions whose tokens have not expired yet, which is the limit. "
          "Try later, or end all its tokens by rotating its secret or disabling it",
          caller->name, max_revocations_per_caller);
    }
    draft.add_revocation(
        {session.id, caller->id(), draft.now_ms() + (session.token_seconds * 1000) + revocation_margin_ms});
    draft.write(erase_login(session.id));
    draft.record(system_caller(), {.type = "revocation.added"});
    return {};
  });
  catalog.access_log.record(caller->home(), {.principal = caller->name,
                                             .acting_for = caller->acting_for(),
                                             .action = "token.revoke",
                                             .allowed = revoked.has_value()});
  CARBON_TRY(revoked);
  return caller->name;
}

Result<void> sweep_revocations(Catalog& catalog) {
  CARBON_ASSIGN(const StatePtr list, catalog.states.latest(revocation_list));
  if (list->revocations.expired(catalog.clock.now_ms(), 1).empty()) return {};
  return catalog.states.change(revocation_list, [](Draft& draft) -> Result<void> {
    for (const Uuid session : draft.state().revocations.expired(draft.now_ms(), revocations_per_sweep)) {
      draft.remove_revocation(session);
    }
    // Only replicas read this ledger, and one that is further behind reads the list whole.
    draft.write(ledger::erase_before(revocation_list, draft.now_ms() - revocation_margin_ms));
    draft.record(system_caller(), {.type = "revocation.swept"});
    return {};
  });
}

}  // namespace carbon::catalog
