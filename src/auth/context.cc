#include "auth/context.h"

#include "auth/idempotency.h"
#include "auth/membership.h"
#include "auth/tenant_resolution.h"

namespace carbon::catalog {
namespace {

Failure no_tenant(std::string_view reference) {
  return no_such_tenant("Warehouse does not exist: there is no tenant {}", reference);
}

}  // namespace

Context::Context(Catalog& catalog, identity::Caller caller, StatePtr platform, TenantPtr tenant, Action action,
                 Blocking blocking)
    : catalog_(catalog),
      caller_(std::move(caller)),
      platform_(std::move(platform)),
      tenant_(std::move(tenant)),
      action_(action),
      blocking_(blocking) {}

Result<Context> Context::in_tenant(Catalog& catalog, identity::Caller caller, std::string_view reference, Action action,
                                   Blocking blocking) {
  CARBON_ASSIGN(StatePtr platform, catalog.states.current({}, caller.arrived, blocking));
  CARBON_ASSIGN(TenantPtr tenant, reference.empty() ? only_tenant(catalog, *platform, caller, blocking)
                                                    : find_tenant(*platform, reference));
  CARBON_ASSIGN(const bool admitted, tenant ? admit(catalog, *platform, *tenant, caller, blocking) : false);
  if (!admitted) {
    // The refusal goes to the caller's own audit, whether or not the other tenant exists.
    catalog.access_log.record(caller.home(), {.principal = caller.name,
                                              .acting_for = caller.acting_for(),
                                              .action = action.name,
                                              .reason = "It is no tenant of the caller's"});
    return no_tenant(reference);
  }
  Context context(catalog, std::move(caller), std::move(platform), std::move(tenant), action, blocking);
  CARBON_TRY(context.make_room_for_events());
  return context;
}

Result<Context> Context::as_stranger(Catalog& catalog, identity::Caller caller, std::string_view reference,
                                     Action action) {
  CARBON_ASSIGN(StatePtr platform, catalog.states.current({}, caller.arrived, Blocking::allowed));
  TenantPtr tenant = find_tenant(*platform, reference);
  if (!tenant) return no_tenant(reference);
  return Context(catalog, std::move(caller), std::move(platform), std::move(tenant), action, Blocking::allowed);
}

Result<Context> Context::in_platform(Catalog& catalog, identity::Caller caller, Action action, Blocking blocking) {
  static const auto none = std::make_shared<const Tenant>();
  CARBON_ASSIGN(StatePtr platform, catalog.states.current({}, caller.arrived, blocking));
  Context context(catalog, std::move(caller), std::move(platform), none, action, blocking);
  CARBON_TRY(context.make_room_for_events());
  return context;
}

void Context::audit(ledger::AccessEvent event) const {
  event.principal = caller_.name;
  event.acting_for = caller_.acting_for();
  event.operation = caller_.statement();
  // A tenant's principal at the platform's door is that tenant's business.
  catalog_.access_log.record(caller_.home().is_nil() ? tenant_->id : caller_.home(), std::move(event));
}

void Context::finish() const {
  if (!action_.reads) return;
  for (const auto& [action, target, policies, columns] : reads_) {
    audit({.action = action,
           .target = target,
           .allowed = true,
           .policies = target.level == access::Level::table ? std::optional(policies) : std::nullopt,
           .columns = columns});
  }
}

Result<void> Context::make_room_for_events() const {
  if (!catalog_.access_log.is_full(tenant_->id)) return {};
  if (blocking_ == Blocking::never) return would_block("the access events must be stored first");
  return catalog_.access_log.flush();
}

Result<access::Actor> Context::actor_in(const State& state, const State& platform) const {
  Result<std::optional<access::Actor>> actor = catalog::actor_in(state, tenant_->id, platform, caller_);
  if (failed_with(actor, ErrorKind::forbidden)) note_refusal({}, Privilege::act_as);
  CARBON_TRY(actor);
  if (!*actor && !tenant_->id.is_nil()) return no_tenant(tenant_->name);
  return std::move(*actor).value_or(access::Actor{});
}

Result<View> Context::view() const {
  CARBON_ASSIGN(StatePtr state, catalog_.states.current(tenant_->id, caller_.arrived, blocking_));
  CARBON_ASSIGN(access::Actor actor, actor_in(*state, *platform_));
  return View(*this, std::move(state), std::move(actor));
}

Result<bool> Context::is_agent() const {
  const identity::Claims& claims = caller_.claims;
  if (claims.mandate) return is_agent_in(claims.mandate->tenant);
  if (!tenant_->id.is_nil() || !claims.who.external || manages_tenants(*platform_, claims.who))
    return is_agent_in(tenant_->id);
  // One tenant's word is not enough here, or it could shut another's people out.
  CARBON_ASSIGN(const auto tenants, tenants_of(catalog_, *platform_, caller_, blocking_, "", SIZE_MAX));
  for (const TenantPtr& tenant : tenants) {
    CARBON_ASSIGN(const bool is_one, is_agent_in(tenant->id));
    if (!is_one) return false;
  }
  return !tenants.empty();
}

Result<bool> Context::is_agent_in(TenantId tenant) const {
  const identity::Claims& claims = caller_.claims;
  if (!claims.who.external && !claims.mandate) return caller_.is_local_agent;
  CARBON_ASSIGN(const StatePtr state, catalog_.states.current(tenant, caller_.arrived, blocking_));
  const auto is_one = [&](SubjectId id) {
    const SubjectPtr subject = state->subject(id);
    return subject && subject->kind == identity::PrincipalKind::agent;
  };
  return is_one(claims.who.id) || (claims.mandate && is_one(claims.mandate->person.id));
}

Result<void> Context::change(const std::function<Result<void>(Change&)>& edit) const {
  if (blocking_ == Blocking::never) return would_block("a change waits for the database");
  return catalog_.states.change(tenant_->id, [&](Draft& draft) -> Result<void> {
    // Waiting for the platform's state here, under a lock, could deadlock.
    const StatePtr platform = catalog_.states.current({}, caller_.arrived, Blocking::never).value_or(platform_);
    CARBON_ASSIGN(access::Actor actor, actor_in(draft.state(), *platform));
    CARBON_TRY(EngineOperations::check_open(draft, caller_));
    Change change(*this, draft, std::move(actor));
    CARBON_TRY(edit(change));
    return idempotency_key ? store_outcome(*this, draft, change.outcome()) : Result<void>();
  });
}

}  // namespace carbon::catalog
