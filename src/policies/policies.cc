#include "policies/policies.h"

#include <algorithm>
#include <set>

#include "access/fit.h"
#include "base/codec.h"
#include "base/text.h"
#include "connections/tables.h"
#include "policies/build_requests.h"
#include "policies/policy_json.h"

namespace carbon::policies {
namespace {

using access::Policy;
using access::PolicyPtr;

constexpr auto manage = access::Privilege::catalog_manage_access;
constexpr std::size_t max_policies_per_object = 100;

Result<PolicyPtr> find_policy(const catalog::View& view, std::string_view reference) {
  const std::optional<access::PolicyId> id = access::PolicyId::parse(reference);
  for (const PolicyPtr& policy : view.state().policies()) {
    if (id ? policy->id != *id : policy->name != reference) continue;
    const access::Target target = view.state().target(policy->object);
    if (const access::Decision decision = view.decide(target); !decision.visible && !decision.held.has(manage)) break;
    CARBON_TRY(view.require(target, manage));
    return policy;
  }
  return not_found("There is no policy {}", reference);
}

/// The live Iceberg tables that it falls on.
std::set<ObjectId> tables_under(const catalog::State& state, const Policy& policy) {
  std::set<ObjectId> tables{policy.object};
  tables.insert_range(std::views::keys(state.columns_under(policy)));
  std::erase_if(tables,
                [&](ObjectId id) { return !state.table(id) || state.table(id)->stage != catalog::Stage::live; });
  return tables;
}

/// Under other policies too, some of the table's projections may still be in use, so all are left to fall idle.
void withdraw_unless_shared(catalog::Draft& draft, ObjectId table, const Policy& changed) {
  const auto is_it = [&](const access::Binding& each) { return each.policy->id == changed.id; };
  if (std::ranges::all_of(draft.state().policies_on(table), is_it)) withdraw_all(draft, table, "policy");
}

void record(catalog::Change& change, std::string type, const Policy& policy, json::Object detail) {
  detail.erase("misfit");
  detail.erase("in_trash");
  change.record({.type = std::move(type),
                 .object_id = change.state().target(policy.object).id_text(),
                 .detail = {{"policy", std::move(detail)}}});
}

/// `before` is null for a new one.
Result<ShownPolicy> store(const catalog::View& view, const PolicyPtr& before, Policy policy,
                          const PolicyUpdate& request) {
  std::optional<PolicyColumns> columns;
  if (policy.tag.empty()) {
    CARBON_ASSIGN(columns, PolicyColumns::of(view, policy.object));
  }
  CARBON_TRY(read_policy(policy, request, view, columns ? &*columns : nullptr));
  CARBON_ASSIGN(ShownPolicy shown, describe(view, policy));
  CARBON_TRY(view.context().change([&](catalog::Change& change) -> Result<void> {
    const catalog::State& state = change.state();
    const PolicyPtr now = state.policy(policy.id);
    const bool is_there = policy.object.is_nil() || state.has_object(policy.object);
    if (!is_there || (before && (!now || stored_text(*now) != stored_text(*before))))
      return commit_failed("The policy or its object has just been changed; look again");
    CARBON_TRY(change.require(state.target(policy.object), manage));
    const auto has_name = [&](const PolicyPtr& other) { return other->id != policy.id && other->name == policy.name; };
    if (!policy.name.empty() && std::ranges::any_of(state.policies(), has_name))
      return already_exists("There already is a policy {}", policy.name);
    if (!before && state.policies_set_on(policy.object).size() >= max_policies_per_object)
      return bad_request("One object can have at most {} policies", max_policies_per_object);
    policy.edited_seq = state.revision.seq + 1;
    change.draft().put(policy);
    record(change, before ? "policy.updated" : "policy.created", policy, json::write_object(shown));
    change.note_protection();
    const bool shows_other =
        before && (to_json(before->filter) != to_json(policy.filter) || before->masks != policy.masks);
    for (const ObjectId table : shows_other ? tables_under(state, policy) : std::set<ObjectId>())
      withdraw_unless_shared(change.draft(), table, policy);
    return {};
  }));
  return shown;
}

}  // namespace

Result<ShownPolicy> create_policy(const catalog::Context& context, const NewPolicy& request) {
  const catalog::ObjectName& on = request.on;
  CARBON_TRY(connections::enroll(context, on, manage));
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const access::Target target, find_object(view, on, manage));
  const catalog::TablePtr table = view.state().table(target.id);
  if (table && table->kind == catalog::Kind::view)
    return bad_request("A view runs with its reader's rights, so put the policy on the tables below it");

  const Policy policy{.id = access::PolicyId::random(), .object = target.id, .tag = std::string(trim(request.tag))};
  if (on.registered || policy.tag.empty() != (target.level == access::Level::table))
    return bad_request("A policy is either on a table, or on a tag within a namespace or the tenant");
  if (!policy.tag.empty()) CARBON_TRY(catalog::check_name("tag", policy.tag, context.limits()));
  return store(view, nullptr, policy, request.rules);
}

Result<ShownPolicy> update_policy(const catalog::Context& context, std::string_view reference,
                                  const PolicyUpdate& request) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const PolicyPtr policy, find_policy(view, reference));
  return store(view, policy, *policy, request);
}

Result<void> remove_policy(const catalog::Context& context, std::string_view reference) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const PolicyPtr policy, find_policy(change, reference));
    change.draft().erase(*policy);
    record(change, "policy.removed", *policy, {{"id", policy->id.text()}, {"name", json::unless_empty(policy->name)}});
    change.note_protection();
    for (const ObjectId table : tables_under(change.state(), *policy))
      withdraw_unless_shared(change.draft(), table, *policy);
    return {};
  });
}

Result<ShownPolicy> get_policy(const catalog::Context& context, std::string_view reference) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const PolicyPtr policy, find_policy(view, reference));
  return describe(view, *policy);
}

Result<catalog::Page<ShownPolicy>> list_policies(const catalog::Context& context, std::optional<ObjectId> table,
                                                 const catalog::PageRequest& request) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(table ? find_object(view, {.table = tenancy::table_id_text(*table)}, manage).transform([](const auto&) {})
                   : view.require_on_tenant(std::nullopt));
  const std::vector<access::Binding> bindings =
      table ? view.state().policies_on(*table) : std::vector<access::Binding>();
  catalog::Page<ShownPolicy> page(request);
  for (const PolicyPtr& policy : view.state().policies()) {
    if (policy->id.hex() <= request.after || !view.decide(view.state().target(policy->object)).held.has(manage))
      continue;
    if (table && !std::ranges::contains(bindings, policy, &access::Binding::policy)) continue;
    CARBON_ASSIGN(ShownPolicy shown, describe(view, *policy));
    if (!page.add(std::move(shown), policy->id.hex())) break;
  }
  return page;
}

}  // namespace carbon::policies
