#include "auth/membership.h"

#include "auth/maintenance.h"

namespace carbon::catalog {
namespace {

using access::Holder;
using identity::SubjectType;

Result<std::optional<Holder>> as_member_or_operator(const State& state, TenantId tenant, const State& platform,
                                                    const identity::Identity& who) {
  if (tenant.is_nil() || !who.home.is_nil()) return as_member(state, tenant, who);
  if (manages_tenants(platform, who)) return Holder{state.subject_named(SubjectType::role, access::admin_role)->id};
  return as_member(state, tenant, who);
}

}  // namespace

Result<std::optional<Holder>> as_member(const State& state, TenantId tenant, const identity::Identity& who) {
  if (!who.external && who.home != tenant) return std::nullopt;
  const SubjectPtr principal = state.subject(who.id);
  if (!who.external) {
    if (!principal || principal->disabled || principal->generation != who.generation) {
      return unauthenticated("The token has been revoked: its principal was disabled, deleted or given a new secret");
    }
    return Holder{who.id};
  }
  if (principal && principal->disabled) return unauthenticated("The principal {} is disabled", principal->name);
  Holder holder{who.id};
  for (const std::string& name : who.external->groups) {
    if (const SubjectPtr group = state.subject_named(SubjectType::group, name)) holder.groups.push_back(group->id);
  }
  if (!principal && holder.groups.empty()) return std::nullopt;
  return holder;
}

bool manages_tenants(const State& platform, const identity::Identity& who) {
  const std::optional<Holder> holder = as_member(platform, {}, who).value_or(std::nullopt);
  return holder && access::decide(platform, {*holder}, {}).held.has(access::Privilege::tenant_manage);
}

Result<void> check_may_act(const State& state, const access::Actor& service, const identity::Caller& caller) {
  if (access::decide(state, service, {}).held.has(access::Privilege::act_as)) return {};
  return forbidden("{} may not act for others: it needs ACT_AS", caller.name);
}

Result<std::optional<access::Actor>> actor_in(const State& state, TenantId tenant, const State& platform,
                                              const identity::Caller& caller) {
  const identity::Mandate* mandate = caller.claims.mandate.get();
  if ((!tenant.is_nil() && !state.tenant(tenant)) || (mandate != nullptr && mandate->tenant != tenant)) {
    return std::nullopt;
  }
  CARBON_ASSIGN(std::optional<Holder> self, as_member_or_operator(state, tenant, platform, caller.claims.who));
  if (!self) return std::nullopt;
  access::Actor actor{.self = *std::move(self), .is_exempt = caller.name == maintenance_name};
  if (mandate == nullptr) return actor;
  if (!mandate->is_preview) {
    CARBON_TRY(check_may_act(state, actor, caller));
  } else if (!access::decide(state, actor, {}).held.has(access::Privilege::catalog_manage_access)) {
    return forbidden("{} may not preview: it needs CATALOG_MANAGE_ACCESS", caller.name);
  }
  CARBON_ASSIGN(actor.acting_for, as_member(state, tenant, mandate->person));
  if (!actor.acting_for) return unauthenticated("{} is not a principal of this tenant", mandate->name);
  return mandate->is_preview ? access::Actor{*actor.acting_for} : actor;
}

}  // namespace carbon::catalog
