#include "pipelines/refresher.h"

#include "auth/authentication.h"
#include "pipelines/commits.h"
#include "pipelines/freshness.h"
#include "pipelines/round.h"
#include "sql/own_statements.h"

namespace carbon::pipelines {
namespace {

class Views final : public catalog::Dependents {
 public:
  std::vector<std::int64_t> waiting_at(const catalog::State& state, const catalog::Table& table) const override {
    std::vector<std::int64_t> snapshots;
    for (const ObjectId reader : readers_of(state, name_in(state, table))) {
      const ViewPtr view = stored_view(state, reader);
      if (!view->position.shape.whole_because.empty() || view->settings.mode == Mode::full) continue;
      for (const Read& read : view->position.reads) {
        if (read.table.id == table.id && read.snapshot) snapshots.push_back(*read.snapshot);
      }
    }
    return snapshots;
  }

  void follow_protection(catalog::Change& change) const override {
    std::vector<ObjectId> tables;
    change.state().scan_all_tables({}, [&](const catalog::TablePtr& table) {
      if (table->is_materialized) tables.push_back(table->id);
      return true;
    });
    review(change.draft(), std::move(tables));
  }

  Result<void> follow_gate(catalog::Change& change, const catalog::Table& table, std::string_view check,
                           Gate gate) const override {
    const ViewPtr view = view_of(change.state(), table.id);
    if (!view)
      return bad_request(
          "Only a materialized view's check can block or set rows aside, since other tables' rows are published by "
          "their writers");
    if (std::ranges::contains(view->definition.constraints, check, &Constraint::name))
      return bad_request("The check {} is part of the view's definition; define the view again without it", check);
    const Principal& principal = view->settings.principal;
    if (gate == Gate::added && !speaks_for(change, principal.id, principal.service))
      return forbidden("Such a check runs in the view's refresh, as {}, so only that principal or an admin can add one",
                       principal.name);
    demand_full(change.draft(), *view, "Its checks have changed");
    return {};
  }
};

/// It fails only if no round has recorded the failure.
Result<void> run_round(catalog::Catalog& catalog, sql::StatementRunner& statements, const jobs::Lease& lease,
                       const catalog::State& state, const MaterializedView& view, OperationId statement) {
  CARBON_ASSIGN(const catalog::Context context,
                view.settings.principal.context(catalog, lease.job.tenant, refresh_channel, statement));
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(context.tenant()));
  const auto work = [table = view.table](const sql::Command& command) -> Result<std::optional<sql::Query>> {
    return Round(command).refresh(table, false).transform([](const Run&) { return no_answer(); });
  };
  const sql::Query query{.text = refresh_text(name_in(state, *state.table(view.table)), engine->dialect)};
  CARBON_ASSIGN(const sql::Statement sent, statements.submit(context, query, *engine, work));
  CARBON_ASSIGN(const sql::Statement ended, await_end(statements, context, sent, lease.guard()));
  CARBON_ASSIGN(const catalog::StatePtr latest, catalog.states.latest(lease.job.tenant));
  const ViewPtr now = view_of(*latest, view.table);
  if (ended.fault && now && now->status.tried_ms == view.status.tried_ms) return Failure(*ended.fault);
  return {};
}

Result<void> refresh_if_due(catalog::Catalog& catalog, sql::StatementRunner& statements, const jobs::Lease& lease) {
  CARBON_ASSIGN(const catalog::StatePtr state, catalog.states.latest(lease.job.tenant));
  const ViewPtr view = view_of(*state, ObjectId::parse(lease.job.key).value());
  if (!view || view->due_ms().value_or(INT64_MAX) > catalog.clock.now_ms()) return {};
  Run run{.table = view->table,
          .statement = OperationId::random(),
          .principal = view->settings.principal.id,
          .started_ms = catalog.clock.now_ms()};
  const Result<void> outcome = run_round(catalog, statements, lease, *state, *view, run.statement);
  if (outcome) return {};
  CARBON_TRY(lease.check());
  run.error = outcome.error().message;
  return record_unpublished(catalog, lease.job.tenant, run);
}

Result<void> report_if_late(catalog::Catalog& catalog, const jobs::Lease& lease) {
  return catalog.states.change(lease.job.tenant, [&](catalog::Draft& draft) -> Result<void> {
    const ViewPtr known = view_of(draft.state(), ObjectId::parse(lease.job.key).value());
    if (!known || known->late_ms().value_or(INT64_MAX) > draft.now_ms()) return {};
    MaterializedView view = *known;
    view.status.is_late = true;
    store(draft, view);
    record_event(draft, catalog::system_caller(), view.table, "late",
                 {{"target_lag_seconds", view.settings.lag_seconds.value()},
                  {"behind_since", iso_time(view.behind_ms().value())}});
    return {};
  });
}

}  // namespace

void add_refresher(catalog::Catalog& catalog, sql::StatementRunner& statements, const Options& options) {
  static const Views views;
  catalog.dependents = &views;
  add_view_kinds(catalog.registry);
  catalog.registry.add_table("name_authors", {{"table", "table_id"}});
  catalog.registry.add_table("refresh_claims", {{"table", "table_id"}});
  catalog.registry.add_table("refresh_runs", {{"table", "table_id"}});
  catalog.participants.emplace_back(follow_commit);
  catalog.jobs.add(
      {.name = "view-refresh",
       .run = [&](jobs::Lease& lease) { return jobs::done(refresh_if_due(catalog, statements, lease)); },
       .finders = {{"SELECT tenant_id, table_id AS job_key FROM materialized_views WHERE due_ms <= $1", nullptr, true}},
       .max_running = options.max_running_refreshes,
       .max_running_per_tenant = (options.max_running_refreshes + 1) / 2,
       .needs_store = jobs::NeedsStore::of_tenant});
  catalog.jobs.add(
      {.name = "view-lateness",
       .run = [&](jobs::Lease& lease) { return jobs::done(report_if_late(catalog, lease)); },
       .finders = {{"SELECT tenant_id, table_id AS job_key FROM materialized_views WHERE late_ms <= $1"}}});
}

}  // namespace carbon::pipelines
