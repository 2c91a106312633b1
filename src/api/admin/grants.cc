#include "admin/grants.h"

#include "api/admin/routes.h"
#include "connections/tables.h"
#include "tables/authority.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace grant_handlers {

using access::Privilege;

struct Grant {
  GrantId id;
  catalog::Grantee to;
  Privilege privilege{};
  catalog::ObjectName on;
  Nullable<std::string> object_id;
  bool suspended = false;
  bool in_trash = false;

  static About about() {
    return {.name = "Grant",
            .flat = "to",
            .notes = {{"suspended", "It does not count until a change of its foreign table is accepted"},
                      {"in_trash", "Its table has been dropped, and another may have the name"}}};
  }
};

Grant shown(const Context& context, const catalog::GrantInfo& info) {
  const auto to = catalog::Grantee::of({info.subject->type, catalog::shown_name(context.tenant(), *info.subject)});
  return {info.grant.id, to, info.grant.privilege, info.on, info.target.id_text(), info.is_suspended, info.is_in_trash};
}

struct NewGrant {
  catalog::Grantee to;
  Privilege privilege{};
  catalog::ObjectName on;

  static About about() {
    return {.name = "NewGrant", .description = "Has exactly one of principal, group and role.", .flat = "to"};
  }
};

Result<Grant> create(const Context& context, const NewGrant& request) {
  const catalog::ObjectName& on = request.on;
  CARBON_TRY(connections::enroll(context, on, Privilege::catalog_manage_access));
  // What is already known needs no upstream, so access can be managed while that is down.
  if (!on.connection && !on.source && !on.document && context.tenant().shares_names() &&
      !catalog::own_privileges(context, on)) {
    CARBON_TRY(on.table ? catalog::look_upstream(context, std::nullopt, {on.space, *on.table})
                        : catalog::look_upstream(context, on.space));
  }
  CARBON_ASSIGN(const catalog::GrantInfo info, catalog::add_grant(context, request.to.name(), request.privilege, on));
  return shown(context, info);
}

Result<Page<Grant>> list(const Context& context, const PageRequest& request) {
  CARBON_ASSIGN(const auto page, catalog::list_grants(context, request));
  return page.map([&](const catalog::GrantInfo& info) { return shown(context, info); });
}

Result<void> revoke(const Context& context, const std::string& typed) {
  const std::optional<GrantId> id = GrantId::parse(typed);
  if (!id) return not_found("There is no grant {}", typed);
  return catalog::revoke_grant(context, *id);
}

struct Chain {
  struct Step {
    OneOf<"group role"> type;
    std::string name;
  };

  std::vector<Step> via;
  Grant grant;

  static About about() { return {.name = "Chain"}; }
};

std::vector<Chain> shown(const Context& context, std::span<const catalog::Explanation::Chain> found) {
  std::vector<Chain> chains;
  for (const auto& [via, grant] : found) {
    chains.push_back({.grant = shown(context, grant)});
    for (const auto& step : via) chains.back().via.emplace_back(identity::subject_types[step->type], step->name);
  }
  return chains;
}

struct Holder {
  OneOf<"principal group"> type;
  std::string name;
  bool disabled = false;
  std::vector<Privilege> privileges;
  bool restricted = false;
  std::vector<Chain> chains;
  std::set<std::string> restricted_by;
  Nullable<std::string> refusal;

  static About about() {
    return {.name = "Holder", .notes = {{"refusal", "Why the policies of `restricted_by` let it read nothing at all"}}};
  }
};

Result<Page<Holder>> holders(const Context& context, const PageRequest& request, const OnObject& asked) {
  CARBON_ASSIGN(const auto page, catalog::find_holders(context, asked.on, request));
  return page.map([&](const catalog::Holder& holder) {
    const identity::Subject& subject = *holder.subject;
    return Holder{identity::subject_types[subject.type],
                  catalog::shown_name(context.tenant(), subject),
                  subject.disabled,
                  holder.held.list(),
                  holder.is_restricted,
                  shown(context, holder.chains),
                  holder.restricted_by,
                  holder.refusal};
  });
}

struct Held {
  std::vector<Privilege> privileges;
  bool restricted = false;
};

Result<Held> own_privileges(const Context& context, const OnObject& asked) {
  CARBON_ASSIGN(const access::Decision decision, catalog::own_privileges(context, asked.on));
  return Held{catalog::shown_as_held(decision).list(), decision.withheld.has_value()};
}

struct Explain {
  std::string principal;
  catalog::ObjectName on;
};

struct Explanation {
  struct Line {
    Privilege privilege{};
    bool held = false;
    std::vector<Chain> chains;
  };

  std::string principal;
  bool disabled = false;
  catalog::ObjectName on;
  Nullable<std::string> object_id;
  bool visible = false;
  bool grants_suspended = false;
  Strings restricted_by;
  std::vector<Line> privileges;

  static About about() {
    return {.name = "Explanation", .notes = {{"restricted_by", "The policies from which the principal is not exempt"}}};
  }
};

Result<Explanation> explain(const Context& context, const Explain& asked) {
  CARBON_ASSIGN(const catalog::Explanation found, catalog::explain_access(context, asked.principal, asked.on));
  Explanation out{context.tenant().client_id(*found.principal),
                  found.principal->disabled,
                  found.on,
                  found.target.id_text(),
                  found.visible,
                  found.is_suspended};
  for (const access::PolicyPtr& policy : found.restricted_by) out.restricted_by.push_back(policy->title());
  for (const auto& line : found.lines)
    out.privileges.emplace_back(line.privilege, !line.chains.empty() && !line.is_withheld, shown(context, line.chains));
  return out;
}

}  // namespace grant_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_grant_routes(const Scope& tenant) {
  using namespace grant_handlers;
  tenant.add({"POST", "/grants", "grant.create", "createGrant", "Grant a privilege; asking again gives the same grant"},
             create);
  tenant.add({"GET", "/grants", "grant.list", "listGrants",
              "Grants to the caller, and those on objects where it manages access", "grants"},
             list);
  tenant.add({"DELETE", "/grants/{id}", "grant.revoke", "revokeGrant", "Revoke a grant"}, grant_handlers::revoke);
  tenant.add(
      {"POST", "/access/explain", "access.explain", "explainAccess", "The chains of relations behind each privilege"},
      explain, query);
  tenant.add(
      {"POST", "/access/holders", "access.holders", "listHolders",
       "Who holds a privilege on an object, and why; without CATALOG_MANAGE_ACCESS on it, only the caller", "holders"},
      holders, query);
  tenant.add({"POST", "/access/own", "access.own", "getOwnPrivileges", "What the caller holds on an object"},
             own_privileges, query);
}

}  // namespace carbon::api::admin
