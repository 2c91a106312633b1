#include "upkeep/policies.h"

#include <ranges>

#include "upkeep/schedule.h"

namespace carbon::upkeep {
namespace {

using access::Privilege;
using database::Rows;

Result<void> add_row(Policies& policies, const database::Row& row) {
  CARBON_ASSIGN(const json::Value fields, json::parse_stored(row[1].text()));
  policies[row[0].id<ObjectId>()] = fields.as_object();
  return {};
}

/// `read` runs a statement.
Result<Policies> policies_of(TenantId tenant, const auto& read) {
  CARBON_ASSIGN(const Rows rows,
                read({"SELECT object_id, settings FROM upkeep_policies WHERE tenant_id = $1", {tenant}}));
  Policies policies;
  for (const database::Row& row : rows) CARBON_TRY(add_row(policies, row));
  return policies;
}

Result<Policies> policies_of(const catalog::Context& context) {
  return read_policies(context.catalog().database, context.tenant().id);
}

Result<Policies> policies_of(catalog::Draft& draft) {
  return policies_of(draft.tenant(),
                     [&](const database::Statement& select) { return draft.transaction().run(select); });
}

bool may_see(const catalog::View& view, access::Target target) {
  const access::Decision decision = view.decide(target);
  return decision.visible || decision.held.has(Privilege::catalog_manage_access);
}

PolicyInfo info_of(const catalog::View& view, const Policies& policies, ObjectId object, const Options& options) {
  return {view.state().target(object).id_text().value_or(std::string(tenants_policy)), object_name(view, object),
          policies.at(object), policy_for(policies, view.state(), object, options)};
}

}  // namespace

Result<PolicyInfo> set_policy(const catalog::Context& context, const catalog::ObjectName& on,
                              const json::Patch<Policy>& changes, const Options& options) {
  return context.change<PolicyInfo>([&](catalog::Change& change) -> Result<PolicyInfo> {
    CARBON_ASSIGN(const access::Target target, find_object(change, on, Privilege::catalog_manage_access));
    if (change.state().registered(target.id)) return bad_request("Upkeep is for tables and their namespaces");
    if (change.state().foreign(target.id)) return bad_request("A foreign database has no upkeep here");
    if (const catalog::TablePtr table = change.state().table(target.id); table && table->kind != catalog::Kind::table) {
      return bad_request("{} is a view, which has no files to keep", change.name_of(*table).text());
    }
    CARBON_ASSIGN(Policies policies, policies_of(change.draft()));
    json::Object& fields = policies[target.id];
    CARBON_TRY(change_fields(fields, changes, options));
    store_policy(change.draft(), target.id, fields);
    PolicyInfo info = info_of(change, policies, target.id, options);
    change.record({.type = "upkeep-policy.set",
                   .object_id = target.id_text(),
                   .detail = {{"on", info.on.to_json()}, {"policy", fields}}});
    return info;
  });
}

Result<void> remove_policy(const catalog::Context& context, ObjectId object) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const Policies policies, policies_of(change.draft()));
    const access::Target target = change.state().target(object);
    if (!policies.contains(object) || !may_see(change, target)) return not_found("There is no such policy");
    CARBON_TRY(change.require(target, Privilege::catalog_manage_access));
    store_policy(change.draft(), object, {});
    change.record({.type = "upkeep-policy.removed",
                   .object_id = target.id_text(),
                   .detail = {{"on", object_name(change, object).to_json()}}});
    return {};
  });
}

Result<catalog::Page<PolicyInfo>> list_policies(const catalog::Context& context, const catalog::PageRequest& request,
                                                const Options& options) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  CARBON_ASSIGN(const Policies policies, policies_of(context));
  const catalog::State& state = view.state();
  catalog::Page<PolicyInfo> page(request);
  for (const ObjectId object : std::views::keys(policies)) {
    const catalog::TablePtr table = state.table(object);
    const bool is_live = object.is_nil() || state.space(object) || (table && table->stage == catalog::Stage::live);
    if (object.hex() <= request.after || !is_live || !may_see(view, state.target(object))) continue;
    if (!page.add(info_of(view, policies, object, options), object.hex())) break;
  }
  return page;
}

Result<Policy> read_policy(const catalog::View& view, ObjectId object, const Options& options) {
  CARBON_ASSIGN(const Policies policies, policies_of(view.context()));
  return policy_for(policies, view.state(), object, options);
}

Result<Policies> read_policies(database::Database& database, TenantId tenant) {
  return policies_of(tenant, [&](const database::Statement& select) { return database.read(select); });
}

void store_policy(catalog::Draft& draft, ObjectId object, const json::Object& fields) {
  draft.write({"DELETE FROM upkeep_policies WHERE tenant_id = $1 AND object_id = $2", {draft.tenant(), object}});
  if (!fields.empty()) {
    draft.write({"INSERT INTO upkeep_policies (tenant_id, object_id, settings) VALUES ($1, $2, $3)",
                 {draft.tenant(), object, json::serialize(fields)}});
  }
  draft.write(jobs::enqueue({draft.tenant(), schedule_kind}, draft.now_ms()));
}

void keep_short_history(catalog::Draft& draft, ObjectId table) {
  store_policy(draft, table, {{"enabled", true}, {"interval_seconds", 3600}, {"max_snapshot_age_seconds", 6 * 3600}});
}

}  // namespace carbon::upkeep
