#include "auth/tenant_resolution.h"

#include <ranges>

#include "auth/authentication.h"
#include "auth/membership.h"
#include "auth/subject_name.h"

namespace carbon::catalog {
namespace {

using identity::SubjectType;

bool is_claimed(const State& platform, const identity::External& person, const Tenant& tenant) {
  return std::ranges::any_of(person.tenants, [&](const std::string& claimed) {
    const TenantPtr named = find_tenant(platform, claimed);
    return named && named->id == tenant.id;
  });
}

/// Adds the person to the tenant if their token says so, and it does not have them yet.
Result<void> place(Catalog& catalog, const State& platform, const Tenant& tenant, const State& state,
                   const identity::Identity& who, Blocking blocking) {
  if (!who.external || state.subject(who.id)) return {};
  const identity::External& person = *who.external;
  if (!is_claimed(platform, person, tenant)) return {};
  if (blocking == Blocking::never) return would_block("the person has to be placed");
  const identity::Issuer& issuer = *platform.setup().issuers.at(std::string(identity::issuer_of(person.name)));
  return catalog.states.change(tenant.id, [&](Draft& draft) -> Result<void> {
    if (draft.state().subject(who.id) || !draft.state().tenant(tenant.id)) return {};
    draft.put(new_subject({SubjectType::principal, person.name}, draft.now_ms()));
    json::Array given;
    const auto give = [&](const std::string& name) {
      const SubjectPtr role = draft.state().subject_named(SubjectType::role, name);
      if (!role) return;
      draft.set_member(role->id, who.id, true);
      given.emplace_back(name);
    };
    std::ranges::for_each(person.roles, give);
    if (given.empty()) give(issuer.default_role);
    draft.record(system_caller(), {.type = "principal.placed", .object_id = person.name, .detail = {{"roles", given}}});
    return {};
  });
}

/// The tenants that have the person or one of their groups, or that their token places them in; by name.
Result<std::map<std::string, TenantPtr>> tenants_knowing(Catalog& catalog, const State& platform,
                                                         const identity::External& person) {
  constexpr const char* sql = "SELECT tenant_id FROM subjects WHERE name = $1 AND type = $2";
  std::vector<database::Statement> selects{{sql, {person.name, identity::subject_types[SubjectType::principal]}}};
  for (const std::string& group : person.groups) {
    selects.push_back({sql, {group, identity::subject_types[SubjectType::group]}});
  }
  CARBON_ASSIGN(const auto transaction, catalog.database.begin(database::Mode::read));
  CARBON_ASSIGN(const std::vector<database::Rows> results, transaction->run_all(selects));
  std::map<std::string, TenantPtr> found;
  const auto add = [&](const TenantPtr& tenant) {
    if (tenant) found[tenant->name] = tenant;
  };
  for (const database::Row& row : std::views::join(results)) add(platform.tenant(row[0].id<TenantId>()));
  for (const std::string& claimed : person.tenants) add(find_tenant(platform, claimed));
  return found;
}

/// Whether a tenant other than this one has deleted the person or one of their groups.
Result<bool> was_elsewhere(Catalog& catalog, const identity::External& person, const Tenant& tenant) {
  constexpr const char* sql = "SELECT 1 FROM deleted_outside_names WHERE name = $1 AND tenant_id <> $2 LIMIT 1";
  std::vector<database::Statement> selects{{sql, {person.name, tenant.id}}};
  for (const std::string& group : person.groups) selects.push_back({sql, {group, tenant.id}});
  CARBON_ASSIGN(const auto transaction, catalog.database.begin(database::Mode::read));
  CARBON_ASSIGN(const std::vector<database::Rows> results, transaction->run_all(selects));
  return std::ranges::any_of(results, [](const database::Rows& rows) { return !rows.empty(); });
}

}  // namespace

TenantPtr find_tenant(const State& platform, std::string_view reference) {
  const std::optional<TenantId> id = tenancy::tenant_id_in(reference);
  if (!id) return platform.tenant_named(reference);
  TenantPtr tenant = platform.tenant(*id);
  const bool other_env =
      tenant && reference.starts_with("carbon") && reference != tenant->coordinates().warehouse_name();
  return other_env ? nullptr : tenant;
}

Result<bool> admit(Catalog& catalog, const State& platform, const Tenant& tenant, const identity::Caller& caller,
                   Blocking blocking) {
  const identity::Claims& claims = caller.claims;
  if (!caller.home().is_nil() && caller.home() != tenant.id) return false;
  if (!claims.who.external && !claims.mandate) return !caller.home().is_nil() || manages_tenants(platform, claims.who);

  CARBON_ASSIGN(StatePtr state, catalog.states.current(tenant.id, caller.arrived, blocking));
  if (!claims.mandate) CARBON_TRY(place(catalog, platform, tenant, *state, claims.who, blocking));
  // A service must be allowed to act before its person is placed; the person's own standing is checked later.
  identity::Caller alone = caller;
  alone.claims.mandate = nullptr;
  CARBON_ASSIGN(state, catalog.states.current(tenant.id, caller.arrived, blocking));
  CARBON_ASSIGN(const std::optional<access::Actor> actor, actor_in(*state, tenant.id, platform, alone));
  if (actor && claims.mandate && check_may_act(*state, *actor, caller)) {
    CARBON_TRY(place(catalog, platform, tenant, *state, claims.mandate->person, blocking));
  }
  return actor.has_value();
}

Result<std::vector<TenantPtr>> tenants_of(Catalog& catalog, const State& platform, const identity::Caller& caller,
                                          Blocking blocking, std::string_view after, std::size_t limit) {
  std::vector<TenantPtr> open;
  const auto add = [&](const TenantPtr& tenant) {
    if (tenant && tenant->name > after && open.size() < limit) open.push_back(tenant);
    return open.size() < limit;
  };
  const identity::Identity& who = caller.claims.who;
  if (!caller.home().is_nil()) {
    add(platform.tenant(caller.home()));
  } else if (manages_tenants(platform, who)) {
    platform.scan_tenants(after, add);
  } else if (who.external) {
    if (blocking == Blocking::never) return would_block("the person's tenants have to be looked up");
    CARBON_ASSIGN(const auto found, tenants_knowing(catalog, platform, *who.external));
    for (const TenantPtr& tenant : std::views::values(found)) add(tenant);
  }
  return open;
}

Result<TenantPtr> only_tenant(Catalog& catalog, const State& platform, const identity::Caller& caller,
                              Blocking blocking) {
  CARBON_ASSIGN(const std::vector<TenantPtr> open, tenants_of(catalog, platform, caller, blocking, "", 2));
  if (open.size() != 1) return bad_request("{} has no single tenant: name one as the warehouse", caller.name);
  const identity::Identity& who = caller.claims.who;
  const TenantPtr& tenant = open.front();
  if (!who.external || !caller.home().is_nil() || manages_tenants(platform, who) ||
      is_claimed(platform, *who.external, *tenant)) {
    return tenant;
  }
  CARBON_ASSIGN(const bool has_moved, was_elsewhere(catalog, *who.external, *tenant));
  if (has_moved)
    return bad_request("{} has had another tenant: name the one that it means as the warehouse", caller.name);
  return tenant;
}

}  // namespace carbon::catalog
