#include "pgwire/login.h"

#include "auth/authentication.h"
#include "auth/logins.h"
#include "base/text.h"
#include "pgwire/fault.h"

namespace carbon::pgwire {
namespace {

constexpr std::string_view any_user = "token";

bool is_token(std::string_view password) {
  return catalog::is_refresh_token(password) || (password.starts_with("ey") && std::ranges::count(password, '.') == 2);
}

}  // namespace

Result<identity::Caller> Login::authenticate() const {
  if (token_.empty()) return catalog::authenticate_claims(*catalog_, claims_, this_instant());
  if (catalog::is_refresh_token(token_)) return catalog::authenticate_login(*catalog_, token_, this_instant());
  return catalog::authenticate_token(*catalog_, token_, this_instant(), Blocking::allowed);
}

Result<catalog::Context> Login::enter(catalog::Context::Action action) const {
  CARBON_ASSIGN(identity::Caller caller, authenticate());
  caller.channel = "postgres";
  caller.operation = OperationId::random();
  CARBON_ASSIGN(catalog::Context context,
                catalog::Context::in_tenant(*catalog_, std::move(caller), reference_, action, Blocking::allowed));
  CARBON_ASSIGN(const bool is_agent, context.is_agent());
  if (!is_agent) return context;
  context.note_refusal({}, std::nullopt, "An agent can use only the ontology");
  return forbidden("An agent can use only the ontology: /api/v1/tenants/TENANT/ontology/types, or /mcp/TENANT");
}

Result<Login> Login::open(catalog::Catalog& catalog, const Attempt& attempt) {
  const auto& [address, user, password, database] = attempt;
  if (const auto wait_s = catalog.login_limit.wait_s(address, user, catalog.clock.now_ms())) {
    return with_state(state::not_authorized,
                      fmt::format("Too many failed logins: the limit max_failed_logins is {} in a minute. Wait {} s",
                                  catalog.options.max_failed_logins, wait_s));
  }
  // Clients give the user's name for a database that has not been named.
  Login login(catalog, database == user ? "" : database);
  if (is_token(password)) login.token_ = password;
  Result<identity::Caller> caller = login.token_.empty()
                                        ? catalog::authenticate_client(catalog, user, password, this_instant())
                                        : login.authenticate();
  if (caller && !login.token_.empty() && user != any_user && user != caller->name)
    caller = unauthenticated("The token is another's. Give its client id as the user, or the word {}", any_user);
  if (failed_with(caller, ErrorKind::unauthenticated)) {
    catalog.login_limit.count_failure(address, user, catalog.clock.now_ms());
    return with_state(state::bad_password, caller.error().message);
  }
  CARBON_TRY(caller);
  login.name = caller->name;
  login.acting_for = caller->acting_for();
  login.claims_ = caller->claims;
  CARBON_ASSIGN(const catalog::Context context, login.enter({"postgres.connect", true}));
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  context.finish();
  login.tenant = context.tenant().id;
  login.reference_ = login.tenant.text();
  return login;
}

}  // namespace carbon::pgwire
