#include "auth/maintenance.h"

#include "auth/authentication.h"

namespace carbon::catalog {
namespace {

using identity::SubjectType;

Result<SubjectPtr> find_or_add(Catalog& catalog, TenantId tenant) {
  CARBON_ASSIGN(const StatePtr state, catalog.states.latest(tenant));
  SubjectPtr principal = state->subject_named(SubjectType::principal, maintenance_name);
  if (principal) return principal;
  CARBON_TRY(catalog.states.change(tenant, [&](Draft& draft) -> Result<void> {
    const SubjectPtr role = draft.state().subject_named(SubjectType::role, access::maintenance_role);
    if (!role) return no_such_tenant("The tenant has been removed");
    if (!draft.state().subject_named(SubjectType::principal, maintenance_name)) {
      const identity::Subject made{.id = SubjectId::random(),
                                   .name = std::string(maintenance_name),
                                   .created_ms = draft.now_ms(),
                                   .kind = identity::PrincipalKind::service};
      draft.put(made);
      draft.set_member(role->id, made.id, true);
      draft.record(
          system_caller(),
          {.type = "principal.placed", .object_id = made.name, .detail = {{"roles", json::Array{role->name}}}});
    }
    principal = draft.state().subject_named(SubjectType::principal, maintenance_name);
    return {};
  }));
  return principal;
}

}  // namespace

Result<Context> as_maintenance(Catalog& catalog, TenantId tenant, OperationId operation) {
  CARBON_ASSIGN(const SubjectPtr principal, find_or_add(catalog, tenant));
  if (principal->disabled) return forbidden("The principal {} is disabled", maintenance_name);
  identity::Caller caller{.claims = {.who = {.home = tenant, .id = principal->id, .generation = principal->generation}},
                          .name = principal->name,
                          .arrived = this_instant(),
                          .channel = "upkeep",
                          .operation = operation};
  return Context::in_tenant(catalog, std::move(caller), "", {"table.maintain"}, Blocking::allowed);
}

bool is_maintainer(const View& view) {
  const SubjectPtr role = view.state().subject_named(SubjectType::role, access::maintenance_role);
  return role && access::is_in_role(view.state(), view.actor(), role->id);
}

}  // namespace carbon::catalog
