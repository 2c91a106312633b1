#include "policies/inspect.h"

#include "access/fit.h"
#include "admin/grants.h"
#include "base/text.h"
#include "policies/build_requests.h"
#include "policies/policy_columns.h"
#include "policies/policy_json.h"
#include "sql/composer.h"

namespace carbon::policies {
namespace {

using access::Privilege;

std::string_view state_of(const BuildRequest& asked, const std::optional<jobs::Job>& build, bool is_current) {
  if (is_current) return "ready";
  // A build stores its fault just before its job ends.
  if (build && build->state == jobs::State::running && asked.failed_ms < build->started_ms) return "building";
  if (asked.fault) return "failed";
  return build ? "waiting" : "stale";
}

Result<ShownProjection> describe_request(const catalog::View& view, const catalog::Table& table,
                                         const BuildRequest& asked) {
  const catalog::Context& context = view.context();
  const ProjectionPtr made = projections().named(view.state(), table.id, asked.key.digest);
  CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::of(context, table));
  const database::Statement select{"SELECT bytes FROM projection_places WHERE tenant_id = $1 AND id = $2",
                                   {context.tenant().id, made ? made->id : ObjectId{}}};
  CARBON_ASSIGN(const database::Rows size, context.catalog().database.read(select));
  CARBON_ASSIGN(const auto build, find_build_job(context.catalog().database, asked.key));

  // Another's rows are counted, and an engine's words quoted, only for one who could read them.
  const bool sees_all = view.decide(table.target()).held.has(Privilege::table_read_data);
  const auto words_of = [&](const Fault& fault) { return sees_all ? fault.cause : fault.shown; };
  CARBON_ASSIGN(ShownRestriction shown,
                describe(view, access::Restriction::in(asked.restriction), access::names_in(columns.index)));
  ShownProjection out{view.name_of(table),
                      table.id_text(),
                      asked.key.digest,
                      std::move(shown),
                      state_of(asked, build, made && made->is_current(view.state(), table)),
                      asked.fault.transform(words_of),
                      asked.used_ms};
  if (!made) return out;
  out.location = made->shown->location;
  if (sees_all) out.rows = made->shown->facts.rows;
  if (sees_all && !size.empty()) out.bytes = size[0][0].integer();
  out.source_snapshot_id = made->basis.snapshot_id;
  out.built_at = made->shown->facts.last_commit_ms;
  out.build_ms = made->build_ms;
  return out;
}

/// Fails with forbidden, or with bad_request, if the principal would be refused.
Result<access::Restriction> restriction_for(const catalog::View& view, const identity::Subject& principal,
                                            access::Target table, const PolicyColumns& columns) {
  const catalog::State& state = view.state();
  const access::Actor actor{{principal.id}};
  if (principal.disabled) return forbidden("{} is disabled", principal.name);
  if (!catalog::shown_as_held(access::decide(state, actor, table)).has(Privilege::table_read_data))
    return forbidden("{} has no TABLE_READ_DATA on the table", principal.name);
  CARBON_ASSIGN(access::Restriction restriction, catalog::restriction_of(state, actor, principal.name, table.id));
  CARBON_TRY(columns.check_fit(view, restriction));
  return restriction;
}

}  // namespace

Result<catalog::Page<ShownProjection>> list_projections(const catalog::Context& context, std::optional<ObjectId> table,
                                                        const catalog::PageRequest& request) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(table
                 ? view.find_table(std::nullopt, *table, Privilege::catalog_manage_access).transform([](const auto&) {})
                 : view.require_on_tenant(std::nullopt));
  const std::vector<std::string_view> cursor = split(request.after, ' ');
  const std::optional<ObjectId> first = request.after.empty() ? table.value_or({}) : ObjectId::parse(cursor.front());
  if (!first) return catalog::bad_cursor();
  BuildKey after{context.tenant().id, *first, printable(cursor.back())};
  for (catalog::Page<ShownProjection> page(request);;) {
    CARBON_ASSIGN(const std::vector<BuildRequest> some, requests_after(context.catalog().database, after, 500));
    if (some.empty()) return page;
    for (const BuildRequest& asked : some) {
      after = asked.key;
      if (table && after.table != *table) return page;
      const catalog::TablePtr source = view.state().table(after.table);
      if (!source || !view.decide(source->target()).held.has(Privilege::catalog_manage_access)) continue;
      CARBON_ASSIGN(ShownProjection shown, describe_request(view, *source, asked));
      if (!page.add(std::move(shown), concat(after.table.hex(), " ", after.digest))) return page;
    }
  }
}

Result<void> drop_projections(const catalog::Context& context, ObjectId table) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const auto found, change.find_table(catalog::Kind::table, table, Privilege::catalog_manage_access));
    change.record(*found, "table.projections-dropped", {});
    withdraw_all(change.draft(), table, "request");
    return {};
  });
}

Result<Preview> preview(const catalog::Context& context, const catalog::ObjectName& on, const std::string& principal,
                        std::int64_t rows) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  if (!on.table) return bad_request("A preview is of a table");
  if (context.caller().claims.mandate) return forbidden("One who acts for another cannot preview");
  CARBON_ASSIGN(const access::Target table, find_object(view, on, Privilege::catalog_manage_access));
  if (const catalog::TablePtr own = view.state().table(table.id); own && own->kind == catalog::Kind::view)
    return catalog::no_such(catalog::Kind::table, view.name_of(*own).text());
  CARBON_TRY(view.require_on_tenant(Privilege::catalog_manage_access));
  CARBON_ASSIGN(const catalog::SubjectPtr person, find_subject(view, {identity::SubjectType::principal, principal}));
  CARBON_ASSIGN(const PolicyColumns columns, PolicyColumns::of(view, table.id));
  const Result<access::Restriction> restriction = restriction_for(view, *person, table, columns);
  CARBON_ASSIGN(ShownRestriction described, describe(view, restriction.value_or({}), access::names_in(columns.index)));
  std::set<std::string> policies;
  for (const access::Binding& each : access::restricting(view.state(), access::Holder{person->id}, table.id))
    policies.insert(each.policy->title());
  const std::string name = context.tenant().client_id(*person);
  const char* shown = policies.empty() ? "full" : "restricted";
  Preview preview{{name, restriction ? shown : "denied", restriction ? "" : restriction.error().message, policies,
                   std::move(described)}};
  if (!restriction || rows == 0 || !catalog::shown_as_held(view.decide(table)).has(Privilege::table_read_data))
    return preview;
  identity::Caller caller = context.caller();
  caller.claims.mandate = std::make_shared<const identity::Mandate>(
      identity::Identity{context.tenant().id, person->id, person->generation}, name, context.tenant().id, true);
  CARBON_ASSIGN(const sql::Composer composer, sql::Composer::of(context.tenant()));
  const catalog::Path coordinate = view.state().coordinate_of(table.id);
  const std::string from = coordinate.empty()
                               ? composer.table(context.tenant(), table.id)
                               : concat(composer.quoted(coordinate.at(0)), ".", composer.quoted(coordinate.at(1)), ".",
                                        composer.quoted(coordinate.at(2)));
  preview.sample.emplace(context.on_behalf_of(std::move(caller)),
                         sql::Query{fmt::format("SELECT * FROM {} LIMIT {}", from, rows)});
  return preview;
}

}  // namespace carbon::policies
