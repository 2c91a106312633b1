#include "auth/acting.h"

#include <algorithm>

#include "auth/maintenance.h"
#include "auth/membership.h"
#include "auth/subject_name.h"

namespace carbon::catalog {
namespace {

using identity::Caller;

constexpr Context::Action acting_as{"token.act-as"};

/// The service's own context in the tenant, if it may act for others there.
Result<Context> enter_to_act(Catalog& catalog, const Caller& service, std::string_view warehouse) {
  if (service.claims.mandate) return forbidden("A token that acts for one person cannot act for another");
  CARBON_ASSIGN(Context context, Context::in_tenant(catalog, service, warehouse, acting_as, Blocking::allowed));
  CARBON_ASSIGN(const View view, context.view());
  const Result<void> allowed = check_may_act(view.state(), view.actor(), service);
  if (!allowed) context.note_refusal({}, Privilege::act_as);
  CARBON_TRY(allowed);
  return context;
}

/// Starts a session that can be revoked alone, and that ends with each of `sources`. Makes the request that the new
/// token would make, so that it fails now if it would fail then.
Result<Caller> with_mandate(Catalog& catalog, Caller service, identity::Mandate mandate,
                            std::initializer_list<identity::Session> sources) {
  identity::Session session{Uuid::random(), INT64_MAX};
  for (const identity::Session& source : sources) {
    mandate.source_sessions.push_back(source.id);
    session.token_seconds = std::min(session.token_seconds, source.token_seconds);
  }
  service.claims.session = session;
  service.claims.mandate = std::make_shared<const identity::Mandate>(std::move(mandate));
  CARBON_ASSIGN(const Context context, Context::in_tenant(catalog, service, "", acting_as, Blocking::allowed));
  CARBON_TRY(context.view());
  return service;
}

/// Whether being in one of the issuer's groups can make the condition false, or with `negated` true.
bool hides_from_members(const access::Condition& condition, bool negated, std::string_view issuer) {
  using access::Test;
  if (condition.test == Test::member_of) {
    return negated && identity::is_external(condition.column) && identity::issuer_of(condition.column) == issuer;
  }
  if (std::ranges::contains(condition.operands, access::Operand::Source::groups, &access::Operand::source)) {
    return negated != (condition.test == Test::not_in);
  }
  return std::ranges::any_of(condition.parts, [&](const access::Condition& part) {
    return hides_from_members(part, negated != (condition.test == Test::negation), issuer);
  });
}

}  // namespace

Result<Caller> act_for(Catalog& catalog, Caller service, const Caller& person, std::string_view warehouse) {
  if (person.claims.mandate) return forbidden("The subject token already acts for someone");
  const bool by_person = warehouse.empty() && service.home().is_nil() && !person.home().is_nil();
  CARBON_ASSIGN(const Context context,
                enter_to_act(catalog, service, by_person ? person.home().text() : std::string(warehouse)));
  return with_mandate(catalog, std::move(service), {person.claims.who, person.name, context.tenant().id},
                      {context.caller().claims.session, person.claims.session});
}

Result<Caller> act_for(Catalog& catalog, Caller service, const std::string& principal, std::string_view warehouse) {
  const bool by_name =
      warehouse.empty() && service.home().is_nil() && principal.contains('.') && !identity::is_external(principal);
  CARBON_ASSIGN(
      const Context context,
      enter_to_act(catalog, service, by_name ? std::string_view(principal).substr(0, principal.find('.')) : warehouse));
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const SubjectPtr subject, find_subject(view, {identity::SubjectType::principal, principal}));
  if (subject->name == maintenance_name) return forbidden("Nobody may act for {}", maintenance_name);
  const Tenant& tenant = context.tenant();
  identity::Identity who{.home = tenant.id, .id = subject->id, .generation = subject->generation};
  if (identity::is_external(subject->name)) {
    who = {.id = subject->id, .external = std::make_shared<const identity::External>(subject->name)};
  }
  return with_mandate(catalog, std::move(service), {std::move(who), tenant.client_id(*subject), tenant.id},
                      {context.caller().claims.session});
}

Result<void> check_groups_are_known(const View& view, ObjectId table) {
  const identity::Mandate* mandate = view.context().caller().claims.mandate.get();
  const identity::External* person = mandate != nullptr ? mandate->person.external.get() : nullptr;
  if (person == nullptr || !person->issuer_version.is_nil()) return {};
  const identity::Issuers& issuers = view.context().platform().setup().issuers;
  const auto issuer = issuers.find(identity::issuer_of(person->name));
  if (issuer != issuers.end() && issuer->second->groups_claim.empty()) return {};
  for (const access::Binding& binding : access::restricting(view.state(), *view.actor().acting_for, table)) {
    if (hides_from_members(binding.policy->filter, false, identity::issuer_of(person->name))) {
      return forbidden("The policy {} needs the groups of {}: act for them with their own token as the subject_token",
                       binding.policy->title(), person->name);
    }
  }
  return {};
}

}  // namespace carbon::catalog
