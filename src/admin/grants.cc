#include "admin/grants.h"

#include "access/role_template.h"
#include "auth/membership.h"
#include "auth/restrictions.h"
#include "identity/issuer.h"

namespace carbon::catalog {
namespace {

using access::Grant;
using access::Level;
using access::Target;
using identity::SubjectType;

bool is_suspended(const View& view, ObjectId object) {
  const ForeignPtr foreign = view.state().foreign(object);
  return foreign && foreign->is_suspended;
}

GrantInfo info_of(const View& view, const Grant& grant) {
  return {grant,
          view.state().subject(grant.subject),
          object_name(view, grant.object),
          view.state().target(grant.object),
          is_suspended(view, grant.object),
          is_dropped(view.state(), grant.object)};
}

/// Those that mean something on the object.
access::PrivilegeSet grantable_here(const View& view, Target target) {
  return object_name(view, target.id).document ? access::grantable_on_document : access::grantable_on(target.level);
}

Explanation::Chain chain_of(const View& view, const access::Reason& reason) {
  Explanation::Chain chain{.grant = info_of(view, reason.grant)};
  for (const SubjectId id : reason.via) chain.via.push_back(view.state().subject(id));
  return chain;
}

void add_restriction(Holder& holder, const State& state, ObjectId table) {
  const access::Actor actor{{holder.subject->id}};
  for (const access::Binding& each : access::restricting(state, actor, table))
    holder.restricted_by.insert(each.policy->title());
  // What a policy makes of a group's member depends on who that is.
  if (holder.subject->type == SubjectType::group) return;
  if (const auto restriction = restriction_of(state, actor, holder.subject->name, table); !restriction)
    holder.refusal = restriction.error().message;
}

void record(Change& change, std::string type, const GrantInfo& info) {
  change.record(
      {.type = std::move(type),
       .object_id = info.target.id_text(),
       .detail = {{"id", info.grant.id.text()},
                  {identity::subject_types[info.subject->type], shown_name(change.context().tenant(), *info.subject)},
                  {"privilege", access::privilege_names[info.grant.privilege]},
                  {"on", info.on.to_json()}}});
}

}  // namespace

Result<GrantInfo> add_grant(Change& change, const SubjectName& to, Privilege privilege, const ObjectName& on) {
  CARBON_ASSIGN(const Target target, find_object(change, on, Privilege::catalog_manage_access));
  CARBON_ASSIGN(const SubjectPtr subject, find_subject(change, to));
  if (!grantable_here(change, target).has(privilege)) {
    if (on.document || access::grantable_on_document.has(privilege))
      return bad_request(
          "DOCUMENT_READ and DOCUMENT_WRITE are for a document, which has only those and CATALOG_MANAGE_ACCESS");
    return bad_request("{} cannot be granted on a {}; grant it higher up", access::privilege_names[privilege],
                       target.level == Level::table ? "table or view" : "namespace");
  }
  for (const Grant& existing : change.state().grants_on(target.id)) {
    if (existing.subject == subject->id && existing.privilege == privilege) return info_of(change, existing);
  }
  GrantInfo info = info_of(change, {GrantId::random(), subject->id, privilege, target.id});
  change.draft().put(info.grant);
  record(change, "grant.created", info);
  return info;
}

Result<GrantInfo> add_grant(const Context& context, const SubjectName& to, Privilege privilege, const ObjectName& on) {
  return context.change<GrantInfo>([&](Change& change) { return add_grant(change, to, privilege, on); });
}

Result<void> revoke_grant(Change& change, GrantId id) {
  const std::optional<Grant> grant = change.state().grant(id);
  if (!grant) return not_found("There is no grant {}", id.text());
  CARBON_TRY(change.require(change.state().target(grant->object), Privilege::catalog_manage_access));
  const GrantInfo info = info_of(change, *grant);
  if (info.subject->built_in && info.subject->name == access::admin_role && grant->object.is_nil()) {
    return bad_request("The role admin always keeps its privileges on the tenant");
  }
  change.draft().erase(*grant);
  record(change, "grant.revoked", info);
  return {};
}

Result<void> revoke_grant(const Context& context, GrantId id) {
  return context.change([&](Change& change) { return revoke_grant(change, id); });
}

Result<Page<GrantInfo>> list_grants(const Context& context, const PageRequest& request) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  const std::optional<GrantId> after = request.after.empty() ? GrantId{} : GrantId::parse(request.after);
  if (!after) return bad_cursor();
  Page<GrantInfo> page(request);
  view.state().scan_grants(*after, [&](const Grant& grant) {
    const bool shown = grant.subject == context.caller().id() ||
                       view.decide(view.state().target(grant.object)).held.has(Privilege::catalog_manage_access);
    return !shown || page.add(info_of(view, grant), grant.id.hex());
  });
  return page;
}

Result<Explanation> explain_access(const Context& context, const std::string& principal, const ObjectName& on) {
  CARBON_ASSIGN(const View view, context.view());
  const State& state = view.state();
  const Result<SubjectPtr> found = find_subject(view, {SubjectType::principal, principal});
  const bool about_self = found && (*found)->id == context.caller().id();
  const auto needed = about_self ? std::nullopt : std::optional(Privilege::catalog_manage_access);
  CARBON_ASSIGN(const Target target, find_object(view, on, needed));
  if (!found && manages_tenants(context.platform(), context.caller().claims.who) &&
      context.platform().subject_named(SubjectType::principal, principal)) {
    return not_found("{} is an operator, not a principal. An operator with the role admin holds everything", principal);
  }
  CARBON_ASSIGN(const SubjectPtr subject, found);

  const access::Decision decision = access::decide(state, {{subject->id}}, target);
  Explanation explanation{.principal = subject,
                          .on = object_name(view, target.id),
                          .target = target,
                          .visible = decision.visible,
                          .is_suspended = is_suspended(view, target.id)};
  if (decision.withheld) {
    for (const access::Binding& each : access::restricting(state, access::Holder{subject->id}, target.id)) {
      if (!std::ranges::contains(explanation.restricted_by, each.policy))
        explanation.restricted_by.push_back(each.policy);
    }
  }
  const std::vector<access::Reason> reasons = access::reasons(state, subject->id, target.id);
  for (const Privilege privilege : grantable_here(view, target).list()) {
    Explanation::Line& line = explanation.lines.emplace_back(privilege);
    for (const access::Reason& reason : reasons) {
      if (!access::with_implied({reason.grant.privilege}).has(privilege)) continue;
      line.chains.push_back(chain_of(view, reason));
      line.is_withheld = !shown_as_held(decision).has(privilege);
    }
  }
  return explanation;
}

Result<Page<Holder>> find_holders(const Context& context, const ObjectName& on, const PageRequest& request) {
  CARBON_ASSIGN(const View view, context.view());
  const State& state = view.state();
  CARBON_ASSIGN(const Target target, find_seen_or_managed(view, on));
  const access::PrivilegeSet counting = grantable_here(view, target);
  Page<Holder> page(request);
  const auto add = [&](const SubjectPtr& subject) {
    const bool is_group = subject->type == SubjectType::group;
    if (is_group && !identity::is_external(subject->name)) return true;
    const std::vector<access::Reason> reasons = access::reasons(state, subject->id, target.id);
    if (reasons.empty()) return true;
    const access::Decision decision = access::decide(state, {{subject->id}}, target);
    Holder holder{subject, shown_as_held(decision) & counting, decision.withheld.has_value()};
    if (holder.is_restricted) add_restriction(holder, state, target.id);
    for (const access::Reason& reason : reasons) {
      if ((access::with_implied({reason.grant.privilege}) & counting).empty()) continue;
      holder.chains.push_back(chain_of(view, reason));
    }
    return holder.chains.empty() || page.add(std::move(holder), (is_group ? 'g' : 'p') + subject->name);
  };
  if (!view.decide(target).held.has(Privilege::catalog_manage_access)) {
    if (const SubjectPtr self = state.subject(context.caller().id())) add(self);
    return page;
  }
  const std::string_view after = request.after;
  if (!after.empty() && !after.starts_with('p') && !after.starts_with('g')) {
    return bad_cursor();
  }
  const auto name_after = [&](char type) { return after.starts_with(type) ? after.substr(1) : std::string_view(); };
  if (!after.starts_with('g')) state.scan_subjects(SubjectType::principal, name_after('p'), add);
  if (!page.next()) state.scan_subjects(SubjectType::group, name_after('g'), add);
  return page;
}

access::PrivilegeSet shown_as_held(const access::Decision& decision) {
  return decision.held | (decision.withheld.value_or({}) & access::PrivilegeSet{Privilege::table_read_data});
}

Result<access::Decision> own_privileges(const Context& context, const ObjectName& on) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const Target target, find_seen_or_managed(view, on));
  return view.decide(target);
}

}  // namespace carbon::catalog
