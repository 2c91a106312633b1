#include "catalog/authentication.h"

#include "base/crypto.h"

namespace carbon::catalog {

Result<SubjectPtr> standing_principal(const State& home, const identity::Claims& claims) {
  SubjectPtr principal = home.subject(claims.principal);
  if (!principal || principal->disabled || principal->generation != claims.generation) {
    return unauthenticated("The token has been revoked: its principal was disabled, deleted or given a new secret");
  }
  return principal;
}

Result<identity::Caller> authenticate_token(Catalog& catalog, std::string_view token, Blocking blocking) {
  const std::optional<identity::Claims> claims = catalog.tokens.read(token);
  if (!claims) return unauthenticated("The token is not one that this server issued");
  if (claims->expires_ms <= catalog.clock.now_ms()) return unauthenticated("The token has expired; get a new one");
  CARBON_ASSIGN(const StatePtr platform, catalog.states.current({}, blocking));
  CARBON_ASSIGN(const StatePtr home, catalog.states.current(claims->home, blocking));
  CARBON_ASSIGN(const SubjectPtr principal, standing_principal(*home, *claims));
  const TenantPtr tenant = platform->tenant(claims->home);
  return identity::Caller{.claims = *claims, .name = tenant ? tenant->client_id(*principal) : principal->name};
}

Result<identity::Caller> authenticate_client(Catalog& catalog, std::string_view client_id, std::string_view secret) {
  CARBON_ASSIGN(StatePtr home, catalog.states.current({}, Blocking::allowed));
  TenantId home_id;
  std::string_view name = client_id;
  // No operator's name has a dot, so with an unknown tenant the look-up below finds nobody.
  const std::size_t dot = client_id.find('.');
  if (const TenantPtr tenant = dot == std::string_view::npos ? nullptr : home->tenant_named(client_id.substr(0, dot))) {
    home_id = tenant->id;
    name = client_id.substr(dot + 1);
    CARBON_ASSIGN(home, catalog.states.current(home_id, Blocking::allowed));
  }
  const SubjectPtr principal = home->subject_named(identity::SubjectType::principal, name);
  const std::string hash = catalog.keyring.hash_secret(principal ? principal->id : SubjectId{}, secret);
  if (!principal || !crypto::equal_secrets(hash, principal->secret_hash)) {
    return unauthenticated("The client id or its secret is wrong. A principal's client id is TENANT.NAME");
  }
  if (principal->disabled) {
    catalog.access_log.record(home_id, {.principal = std::string(client_id), .action = "token.issue"});
    return unauthenticated("The principal {} is disabled", client_id);
  }
  return identity::Caller{.claims = {.home = home_id, .principal = principal->id, .generation = principal->generation},
                          .name = std::string(client_id)};
}

std::string issue_token(Catalog& catalog, const identity::Caller& caller, std::string_view action) {
  identity::Claims claims = caller.claims;
  // A token's expiry is in whole seconds; the extra one makes up for the rounding.
  claims.expires_ms = catalog.clock.now_ms() + ((catalog.options.token_seconds + 1) * 1000);
  catalog.access_log.record(claims.home, {.principal = caller.name, .action = action, .allowed = true});
  return catalog.tokens.sign(claims);
}

identity::Caller system_caller() {
  // No client id has a colon, so nobody can pass for this one.
  return {.name = "carbon:system", .channel = "system", .operation = OperationId::random()};
}

}  // namespace carbon::catalog
