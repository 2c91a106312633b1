#include "pipelines/shown.h"

#include "auth/restrictions.h"
#include "base/codec.h"
#include "pipelines/options.h"
#include "pipelines/round.h"
#include "pipelines/views.h"

namespace carbon::pipelines {
namespace {

ShownRun shown_run(const catalog::View& view, const Run& run) {
  const bool is_restricted = view.is_restricted(run.table);
  return {run.statement,
          run.outcome,
          run.method,
          run.reason,
          run.error.transform([&](const std::string& words) { return error_for(view, run.principal, words); }),
          run.requested_by,
          run.started_ms,
          run.ended_ms,
          is_restricted ? std::nullopt : run.rows_added,
          is_restricted ? std::nullopt : run.rows_removed,
          run.snapshot_id};
}

std::string_view state_name(const MaterializedView& view, bool is_claimed) {
  const Status& status = view.status;
  if (view.settings.is_paused) return "paused";
  if (is_claimed && view.behind_ms()) return "refreshing";
  if (status.outcome != Outcome::succeeded)
    return status.outcome == Outcome::failed ? "failing" : outcome_names[status.outcome];
  return status.stale_ms || (status.is_timed && status.is_late) ? "stale" : "fresh";
}

std::vector<ShownView::Source> sources_of(const catalog::View& view, const MaterializedView& materialized) {
  std::vector<ShownView::Source> sources;
  for (const Read& stored : materialized.position.reads) {
    const Read read = stored.in(view.state());
    if (read.kind == Read::Kind::mapping || !view.state().has_object(read.table.id) ||
        !view.decide(view.state().target(read.table.id)).visible)
      continue;
    const std::string_view kind = read.kind == Read::Kind::foreign ? "foreign_table" : read_kinds[read.kind];
    sources.push_back(
        {read.table, table_name(read.name), view_of(view.state(), read.table.id) ? "materialized_view" : kind});
  }
  return sources;
}

Result<std::vector<ShownView>> show_all(const catalog::View& view, std::span<const ObjectId> tables) {
  catalog::Catalog& catalog = view.context().catalog();
  const TenantId tenant = view.context().tenant().id;
  CARBON_ASSIGN(const std::set<ObjectId> claimed, read_claims(catalog.database, tenant));
  CARBON_ASSIGN(const auto runs, read_runs(catalog.database, tenant, tables, 1));
  const std::int64_t now_ms = catalog.clock.now_ms();
  std::vector<ShownView> all;
  for (const auto& [id, latest] : std::views::zip(tables, runs)) {
    const ViewPtr each = view_of(view.state(), id);
    const catalog::TablePtr table = view.state().table(id);
    const catalog::Facts facts = catalog::facts_for(view, *table);
    CARBON_ASSIGN(const sql::Engine* engine, sql::engine_named(each->definition.engine));
    const Choice usual = usual_method(each->position.shape, each->settings.mode, each->position.sets_aside, *engine);
    all.push_back({.table_id = id,
                   .name = view.name_of(*table),
                   .state = state_name(*each, claimed.contains(id)),
                   .target_lag_seconds = each->settings.lag_seconds,
                   .lag_seconds = std::max<std::int64_t>(now_ms - each->behind_ms().value_or(now_ms), 0) / 1000,
                   .is_late = each->status.is_late,
                   .refresh_mode = each->settings.mode,
                   .method = usual.method,
                   .method_reason = usual.reason,
                   .run_as = each->settings.principal.name,
                   .query = each->definition.query,
                   .sources = sources_of(view, *each),
                   .rows = facts.rows,
                   .rows_are_upper_bound = facts.rows_are_upper_bound(),
                   .ledger_seq = each->position.seq,
                   .current_at = each->position.time_ms,
                   .next_refresh_at = each->due_ms()});
    if (!latest.empty()) all.back().last_run = shown_run(view, latest.front());
  }
  return all;
}

}  // namespace

Result<ShownView> show_view(const catalog::View& view, ObjectId table) {
  CARBON_TRY(find_view(view, table, access::Privilege::table_read_properties));
  return show_all(view, std::span(&table, 1)).transform([](const std::vector<ShownView>& all) { return all.front(); });
}

Result<catalog::Page<ShownView>> list_views(const catalog::View& view, const catalog::PageRequest& request) {
  const std::optional<ObjectId> after = request.after.empty() ? ObjectId() : ObjectId::parse(request.after);
  if (!after) return catalog::bad_cursor();
  catalog::Page<ObjectId> page(request);
  view.state().scan_all_tables(*after, [&](const catalog::TablePtr& table) {
    const bool is_shown = table->is_materialized && view_of(view.state(), table->id) &&
                          view.decide(table->target()).held.has(access::Privilege::table_read_properties);
    return !is_shown || page.add(table->id, table->id.hex());
  });
  CARBON_ASSIGN(std::vector<ShownView> all, show_all(view, page.items));
  std::size_t next = 0;
  return page.map([&](ObjectId) { return std::move(all.at(next++)); });
}

Result<std::vector<ShownRun>> list_runs(const catalog::View& view, ObjectId table) {
  CARBON_TRY(find_view(view, table, access::Privilege::table_read_properties));
  CARBON_ASSIGN(const auto runs, read_runs(view.context().catalog().database, view.context().tenant().id,
                                           std::span(&table, 1), kept_runs));
  return std::vector(std::from_range, std::views::transform(runs.front(), std::bind_front(shown_run, std::cref(view))));
}

Result<std::vector<std::pair<TenantId, Status>>> read_view_health(database::Database& database) {
  CARBON_ASSIGN(const database::Rows rows,
                database.read({"SELECT v.tenant_id, v.status FROM materialized_views v JOIN tables t"
                               " ON t.tenant_id = v.tenant_id AND t.id = v.table_id WHERE t.stage = 'live'",
                               {}}));
  std::vector<std::pair<TenantId, Status>> all;
  all.reserve(rows.size());
  for (const database::Row& row : rows)
    all.emplace_back(row[0].id<TenantId>(), json::read_stored<Status>(json::parse_stored(row[1].text()).value()));
  return all;
}

}  // namespace carbon::pipelines
