#include "pipelines/principal.h"

#include "auth/acting.h"
#include "auth/authentication.h"
#include "base/crypto.h"
#include "base/encoding.h"

namespace carbon::pipelines {
namespace {

bool acts_for_anyone(const catalog::View& view) {
  const access::PrivilegeSet held = view.decide({}).held;
  return held.has(access::Privilege::act_as) && held.has(access::Privilege::catalog_manage_access);
}

}  // namespace

Result<Principal> Principal::of(const catalog::View& view, const std::optional<std::string>& named) {
  const catalog::Context& context = view.context();
  const identity::Caller& caller = context.caller();
  if (caller.claims.mandate)
    return forbidden("It would go on running after this token's end, so it cannot be made for another person");
  if (!named || named == caller.name || context.tenant().name + '.' + *named == caller.name)
    return Principal{caller.id(), caller.name, catalog::stored_claims(caller)};
  CARBON_ASSIGN(const identity::Caller both,
                catalog::act_for(context.catalog(), caller, *named, context.tenant().id.text()));
  const identity::Mandate& mandate = *both.claims.mandate;
  const catalog::SubjectPtr subject = view.state().subject(mandate.person.id);
  if (subject && subject->kind == identity::PrincipalKind::agent)
    return forbidden("{} is an agent, and so can run no SQL", mandate.name);
  if (!acts_for_anyone(view))
    return Principal{mandate.person.id, mandate.name, catalog::stored_claims(both), caller.id()};
  return Principal{mandate.person.id, mandate.name, catalog::stored_claims({.claims = {.who = mandate.person}})};
}

std::string Principal::standing_in(const catalog::State& state) const {
  std::string all;
  for (std::vector<SubjectId> left{id, service}; !left.empty();) {
    const catalog::SubjectPtr subject = state.subject(left.back());
    left.pop_back();
    if (!subject) continue;
    all += subject->id.hex() + subject->attributes;
    left.append_range(std::set(std::from_range, state.memberships(subject->id)));
  }
  return to_hex(crypto::sha256(all).substr(0, 16));
}

Result<catalog::Context> Principal::context(catalog::Catalog& catalog, TenantId tenant, std::string_view channel,
                                            OperationId operation) const {
  const auto enter = [&] -> Result<catalog::Context> {
    CARBON_ASSIGN(identity::Caller caller, catalog::authenticate_stored(catalog, claims, channel));
    caller.operation = operation;
    CARBON_ASSIGN(catalog::Context context, catalog::Context::in_tenant(catalog, std::move(caller), tenant.text(),
                                                                        {"statement.run"}, Blocking::allowed));
    CARBON_ASSIGN(const bool is_agent, context.is_agent());
    if (is_agent) return forbidden("It is an agent");
    return context;
  };
  return enter().transform_error([&](const Error& error) {
    return Error{error.kind == ErrorKind::unavailable ? error.kind : ErrorKind::forbidden,
                 fmt::format("It cannot run as {}. {}", name, error.message)};
  });
}

bool speaks_for(const catalog::View& view, SubjectId principal, SubjectId service) {
  const identity::Caller& caller = view.context().caller();
  return !caller.claims.mandate && (caller.id() == principal || caller.id() == service || acts_for_anyone(view));
}

std::string error_for(const catalog::View& view, SubjectId principal, std::string error) {
  return speaks_for(view, principal) ? std::move(error) : "Its principal and the tenant's admins are told why";
}

}  // namespace carbon::pipelines
