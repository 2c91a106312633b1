#include "admin/grants.h"

#include "api/admin/routes.h"
#include "connections/tables.h"
#include "tables/authority.h"

namespace carbon::api::admin {
namespace {

using identity::subject_types;

namespace grant_handlers {

json::Object to_json(const Call& call, const catalog::GrantInfo& info) {
  return {{"id", info.grant.id.text()},
          {subject_types[info.subject->type], catalog::shown_name(call.context.tenant(), *info.subject)},
          {"privilege", access::privilege_names[info.grant.privilege]},
          {"on", info.on.to_json()},
          {"object_id", json::nullable(info.target.id_text())},
          {"suspended", info.is_suspended},
          {"in_trash", info.is_in_trash}};
}

Answer create(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"principal", "group", "role", "privilege", "on"}));
  CARBON_ASSIGN(const catalog::SubjectName holder, holder_in(fields));
  CARBON_ASSIGN(const auto privilege, fields.required<std::string>("privilege").and_then(access::parse_privilege));
  CARBON_ASSIGN(const catalog::ObjectName on, object_in(fields));
  CARBON_TRY(connections::enroll(call.context, on, access::Privilege::catalog_manage_access));
  // What is already known needs no upstream, so access can be managed while that is down.
  if (!on.connection && call.context.tenant().shares_names() && !catalog::own_privileges(call.context, on)) {
    CARBON_TRY(on.table ? catalog::look_upstream(call.context, std::nullopt, {on.space, *on.table})
                        : catalog::look_upstream(call.context, on.space));
  }
  CARBON_ASSIGN(const catalog::GrantInfo info, catalog::add_grant(call.context, holder, privilege, on));
  return http::json_response(to_json(call, info));
}

Answer list(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, catalog::list_grants(call.context, request));
  return page_answer("grants", page, [&](const catalog::GrantInfo& info) { return to_json(call, info); });
}

Answer revoke(Call& call) {
  const std::optional<GrantId> id = GrantId::parse(call.request.parameter("id"));
  if (!id) return not_found("There is no grant {}", call.request.parameter("id"));
  return no_content(catalog::revoke_grant(call.context, *id));
}

json::Array to_json(const Call& call, std::span<const catalog::Explanation::Chain> found) {
  json::Array chains;
  for (const auto& [via, grant] : found) {
    json::Array steps;
    for (const auto& step : via) {
      steps.emplace_back(json::Object{{"type", subject_types[step->type]}, {"name", step->name}});
    }
    chains.emplace_back(json::Object{{"via", steps}, {"grant", to_json(call, grant)}});
  }
  return chains;
}

json::Object to_json(const Call& call, const catalog::Explanation::Line& line) {
  return {{"privilege", access::privilege_names[line.privilege]},
          {"held", !line.chains.empty() && !line.is_withheld},
          {"chains", to_json(call, line.chains)}};
}

json::Array to_json(access::PrivilegeSet held) {
  json::Array names;
  for (const access::Privilege privilege : held.list()) names.emplace_back(access::privilege_names[privilege]);
  return names;
}

Answer holders(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const catalog::ObjectName on, only_object_in(call));
  CARBON_ASSIGN(const auto page, catalog::find_holders(call.context, on, request));
  return page_answer("holders", page, [&](const catalog::Holder& holder) {
    return json::Object{{"type", subject_types[holder.subject->type]},
                        {"name", catalog::shown_name(call.context.tenant(), *holder.subject)},
                        {"disabled", holder.subject->disabled},
                        {"privileges", to_json(holder.held)},
                        {"restricted", holder.is_restricted},
                        {"chains", to_json(call, holder.chains)}};
  });
}

Answer own_privileges(Call& call) {
  CARBON_ASSIGN(const catalog::ObjectName on, only_object_in(call));
  CARBON_ASSIGN(const access::Decision decision, catalog::own_privileges(call.context, on));
  return http::json_response(json::Object{{"privileges", to_json(catalog::shown_as_held(decision))},
                                          {"restricted", decision.withheld.has_value()}});
}

Answer explain(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"principal", "on"}));
  CARBON_ASSIGN(const std::string principal, fields.required<std::string>("principal"));
  CARBON_ASSIGN(const catalog::ObjectName on, object_in(fields));
  CARBON_ASSIGN(const catalog::Explanation explanation, catalog::explain_access(call.context, principal, on));
  json::Array privileges;
  for (const auto& line : explanation.lines) privileges.emplace_back(to_json(call, line));
  json::Array policies;
  for (const access::PolicyPtr& policy : explanation.restricted_by) policies.emplace_back(policy->title());
  return http::json_response(json::Object{{"principal", call.context.tenant().client_id(*explanation.principal)},
                                          {"disabled", explanation.principal->disabled},
                                          {"on", explanation.on.to_json()},
                                          {"object_id", json::nullable(explanation.target.id_text())},
                                          {"visible", explanation.visible},
                                          {"grants_suspended", explanation.is_suspended},
                                          {"restricted_by", policies},
                                          {"privileges", privileges}});
}

}  // namespace grant_handlers
}  // namespace

Result<catalog::SubjectName> holder_in(const json::Fields& fields) {
  std::vector<catalog::SubjectName> named;
  for (const std::string_view type : subject_types.names) {
    CARBON_ASSIGN(const auto name, fields.optional<std::string>(type));
    if (name) named.push_back({*subject_types.parse(type), *name});
  }
  if (named.size() != 1) return bad_request("A grant names exactly one of principal, group and role");
  return named.front();
}

void add_grant_routes(const RouteGroup& tenant) {
  using namespace grant_handlers;
  tenant.add({"POST", "/grants", "grant.create", create});
  tenant.add({"GET", "/grants", "grant.list", list});
  tenant.add({"DELETE", "/grants/{id}", "grant.revoke", revoke});
  tenant.add({"POST", "/access/explain", "access.explain", explain}, Route::Mode::query);
  tenant.add({"POST", "/access/holders", "access.holders", holders}, Route::Mode::query);
  tenant.add({"POST", "/access/own", "access.own", own_privileges}, Route::Mode::query);
}

}  // namespace carbon::api::admin
