#include "auth/logins.h"

#include "auth/authentication.h"

namespace carbon::catalog {
namespace {

constexpr std::string_view refresh_token_start = "login.";
constexpr std::int64_t max_logins_per_principal = 1000;
/// A use is noted at most this often, so that most cost no write.
constexpr std::int64_t login_use_interval_ms = 24LL * 3600 * 1000;

}  // namespace

Result<std::string> create_login(Catalog& catalog, identity::Caller& caller) {
  std::string token = std::string(refresh_token_start) + identity::generate_secret();
  const identity::Identity& who = caller.claims.who;
  identity::Session& session = caller.claims.session;
  session.id = identity::session_id_of(token);
  CARBON_TRY(catalog.database.write(
      {{"DELETE FROM logins WHERE tenant_id = $1 AND principal_id = $2 AND session_id NOT IN (SELECT session_id"
        " FROM logins WHERE tenant_id = $1 AND principal_id = $2 AND generation >= $3 ORDER BY used_ms DESC LIMIT $4)",
        {who.home, who.id, who.generation, max_logins_per_principal - 1}},
       {"INSERT INTO logins (session_id, tenant_id, principal_id, generation, token_seconds, used_ms)"
        " VALUES ($1, $2, $3, $4, $5, $6)",
        {session.id, who.home, who.id, who.generation, session.token_seconds, catalog.clock.now_ms()}}}));
  return token;
}

bool is_refresh_token(std::string_view token) { return token.starts_with(refresh_token_start); }

Result<identity::Caller> authenticate_login(Catalog& catalog, std::string_view refresh_token, Instant arrived) {
  const Uuid session = identity::session_id_of(refresh_token);
  const database::Statement select{
      "SELECT tenant_id, principal_id, generation, token_seconds, used_ms FROM logins WHERE session_id = $1",
      {session}};
  CARBON_ASSIGN(const database::Rows rows, catalog.database.read(select));
  if (rows.empty()) return unauthenticated("The login has been ended, or is not one of this server's");
  const database::Row& row = rows.front();
  if (const std::int64_t now_ms = catalog.clock.now_ms(); now_ms > row[4].integer() + login_use_interval_ms) {
    CARBON_TRY(catalog.database.write({{"UPDATE logins SET used_ms = $2 WHERE session_id = $1", {session, now_ms}}}));
  }
  const identity::Identity who{
      .home = row[0].id<TenantId>(), .id = row[1].id<SubjectId>(), .generation = row[2].integer()};
  return authenticate_claims(catalog, {.who = who, .session = {session, row[3].integer()}}, arrived);
}

database::Statement erase_login(Uuid session) { return {"DELETE FROM logins WHERE session_id = $1", {session}}; }

}  // namespace carbon::catalog
