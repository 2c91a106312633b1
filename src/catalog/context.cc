#include "catalog/context.h"

#include "access/role_template.h"
#include "catalog/authentication.h"
#include "catalog/idempotency.h"

namespace carbon::catalog {
namespace {

TenantPtr tenant_by(const State& platform, std::string_view reference) {
  const std::optional<TenantId> id = tenancy::tenant_id_in(reference);
  if (!id) return platform.tenant_named(reference);
  TenantPtr tenant = platform.tenant(*id);
  const bool other_env =
      tenant && reference.starts_with("carbon") && reference != tenant->coordinates().warehouse_name();
  return other_env ? nullptr : tenant;
}

Result<TenantPtr> only_tenant(const State& platform, const identity::Caller& caller) {
  if (TenantPtr home = platform.tenant(caller.claims.home)) return home;
  std::vector<TenantPtr> open;
  platform.scan_tenants("", [&](const TenantPtr& tenant) {
    if (may_enter(platform, caller, tenant->id)) open.push_back(tenant);
    return open.size() == 1;
  });
  if (open.size() != 1) return bad_request("{} has no single tenant: name one as the warehouse", caller.name);
  return open.front();
}

}  // namespace

bool may_enter(const State& platform, const identity::Caller& caller, TenantId tenant) {
  if (!caller.is_operator()) return caller.claims.home == tenant;
  return access::decide(platform, {caller.claims.principal}, {}).held.has(access::Privilege::tenant_manage);
}

Context::Context(Catalog& catalog, identity::Caller caller, TenantPtr tenant, Action action, Blocking blocking)
    : catalog_(catalog), caller_(std::move(caller)), tenant_(std::move(tenant)), action_(action), blocking_(blocking) {}

Result<Context> Context::in_tenant(Catalog& catalog, identity::Caller caller, std::string_view reference, Action action,
                                   Blocking blocking) {
  CARBON_ASSIGN(const StatePtr platform, catalog.states.current({}, blocking));
  CARBON_ASSIGN(TenantPtr tenant, reference.empty() ? only_tenant(*platform, caller) : tenant_by(*platform, reference));
  if (!tenant || !may_enter(*platform, caller, tenant->id)) {
    // The refusal goes to the caller's own audit, whether or not the other tenant exists.
    catalog.access_log.record(caller.claims.home, {.principal = caller.name, .action = action.name});
    return no_such_tenant("Warehouse does not exist: there is no tenant {}", reference);
  }
  Context context(catalog, std::move(caller), std::move(tenant), action, blocking);
  CARBON_TRY(context.make_room_for_events());
  return context;
}

Result<Context> Context::in_platform(Catalog& catalog, identity::Caller caller, Action action, Blocking blocking) {
  static const auto platform = std::make_shared<const Tenant>();
  Context context(catalog, std::move(caller), platform, action, blocking);
  CARBON_TRY(context.make_room_for_events());
  return context;
}

void Context::audit(access::Target target, bool allowed, std::optional<Privilege> missing) const {
  // A tenant's principal at the platform's door is that tenant's business.
  catalog_.access_log.record(caller_.is_operator() ? tenant_->id : caller_.claims.home,
                             {.principal = caller_.name,
                              .acting_for = caller_.acting_for_name(),
                              .action = action_.name,
                              .target = target,
                              .allowed = allowed,
                              .missing = missing});
}

void Context::finish() const {
  if (action_.reads && read_) audit(*read_, true, std::nullopt);
}

Result<void> Context::make_room_for_events() const {
  if (!catalog_.access_log.is_full(tenant_->id)) return {};
  if (blocking_ == Blocking::never) return would_block("the access events must be stored first");
  return catalog_.access_log.flush();
}

Result<access::Actor> Context::actor_in(const State& state, const State& platform) const {
  const auto person = caller_.acting_for.transform([](const auto& acted_for) { return acted_for.id; });
  if (caller_.claims.home == tenant_->id) {
    CARBON_TRY(standing_principal(state, caller_.claims));
    return access::Actor{caller_.claims.principal, person};
  }
  if (tenant_->id.is_nil()) return access::Actor{};
  CARBON_TRY(standing_principal(platform, caller_.claims));
  if (!may_enter(platform, caller_, tenant_->id)) {
    return no_such_tenant("Warehouse does not exist: there is no tenant {}", tenant_->name);
  }
  return access::Actor{state.subject_named(identity::SubjectType::role, access::admin_role)->id, person};
}

Result<View> Context::view() const {
  CARBON_ASSIGN(const StatePtr platform, catalog_.states.current({}, blocking_));
  CARBON_ASSIGN(StatePtr state, catalog_.states.current(tenant_->id, blocking_));
  CARBON_ASSIGN(const access::Actor actor, actor_in(*state, *platform));
  return View(*this, std::move(state), platform, actor);
}

Result<void> Context::change(const std::function<Result<void>(Change&)>& edit) const {
  if (blocking_ == Blocking::never) return would_block("a change waits for the database");
  CARBON_ASSIGN(const StatePtr earlier_platform, catalog_.states.current({}, blocking_));
  return catalog_.states.change(tenant_->id, [&](Draft& draft) -> Result<void> {
    // Waiting for the platform's state here, under a lock, could deadlock.
    const StatePtr platform = catalog_.states.current({}, Blocking::never).value_or(earlier_platform);
    CARBON_ASSIGN(const access::Actor actor, actor_in(draft.state(), *platform));
    Change change(*this, draft, platform, actor);
    CARBON_TRY(edit(change));
    return idempotency_key ? store_outcome(*this, draft, change.outcome()) : Result<void>();
  });
}

}  // namespace carbon::catalog
