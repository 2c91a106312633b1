#include "pipelines/runs.h"

#include "auth/authentication.h"
#include "base/text.h"
#include "pipelines/freshness.h"
#include "pipelines/options.h"

namespace carbon::pipelines {
namespace {

const database::Mapping<Run>& refresh_runs() {
  static const database::Mapping<Run> runs("refresh_runs", 2,
                                           {{"table_id", &Run::table},
                                            {"seq", &Run::seq},
                                            {"statement_id", &Run::statement},
                                            {"principal_id", &Run::principal},
                                            {"requested_by", &Run::requested_by},
                                            {"started_ms", &Run::started_ms},
                                            {"ended_ms", &Run::ended_ms},
                                            {"outcome", &Run::outcome},
                                            {"method", &Run::method},
                                            {"reason", &Run::reason},
                                            {"error", &Run::error},
                                            {"rows_added", &Run::rows_added},
                                            {"rows_removed", &Run::rows_removed},
                                            {"snapshot_id", &Run::snapshot_id}});
  return runs;
}

}  // namespace

void record_event(catalog::Draft& draft, const identity::Caller& caller, ObjectId table, std::string_view event,
                  json::Object detail) {
  const catalog::TableName name = table_name(name_in(draft.state(), *draft.state().table(table)));
  for (const auto& field : name.to_json()) detail[field.key()] = field.value();
  draft.record(caller, {.type = concat("materialized-view.", event),
                        .object_id = tenancy::table_id_text(table),
                        .detail = std::move(detail)});
}

void record_run(catalog::Draft& draft, const identity::Caller& caller, Run run) {
  json::Object detail{{"statement_id", run.statement.text()}, {"reason", json::unless_empty(run.reason)}};
  if (run.method) detail["method"] = method_names[*run.method];
  record_event(draft, caller, run.table, run.outcome == Outcome::succeeded ? "refreshed" : outcome_names[run.outcome],
               std::move(detail));
  run.seq = draft.state().revision.seq;
  run.ended_ms = draft.now_ms();
  if (run.error) run.error = printable_lines(run.error->substr(0, max_error_bytes));
  draft.write(refresh_runs().store(draft.tenant(), run));
  draft.write(
      {"DELETE FROM refresh_runs WHERE tenant_id = $1 AND table_id = $2 AND seq <= (SELECT seq FROM refresh_runs"
       " WHERE tenant_id = $1 AND table_id = $2 ORDER BY seq DESC LIMIT 1 OFFSET $3)",
       {draft.tenant(), run.table, kept_runs}});
}

Result<void> record_unpublished(catalog::Catalog& catalog, TenantId tenant, const Run& run,
                                const IsHopeless& is_hopeless) {
  return catalog.states.change(tenant, [&](catalog::Draft& draft) -> Result<void> {
    const ViewPtr known = view_of(draft.state(), run.table);
    if (!known) return {};
    // Not in the statement's name, or it would count as having changed something.
    record_run(draft, catalog::system_caller(), run);
    MaterializedView view = *known;
    Status& status = view.status;
    if (run.outcome == Outcome::succeeded) {
      status.tried_ms = run.started_ms;
      status.outcome = run.outcome;
      if (status.is_timed) status.is_late = false;
      if (status.is_timed) view.position.time_ms = run.started_ms;
      store_and_review(draft, std::move(view), run.started_ms);
    } else if (view.behind_ms()) {  // one that lacks nothing is none the worse for a failure
      status.tried_ms = draft.now_ms();
      status.outcome = run.outcome;
      status.is_asleep = !status.is_timed && is_hopeless && is_hopeless(draft.state());
      ++status.failures;
      store(draft, view);
    }
    return {};
  });
}

database::Statement store_counts(TenantId tenant, const Run& run) {
  return {
      "UPDATE refresh_runs SET rows_added = $4, rows_removed = $5 WHERE tenant_id = $1 AND table_id = $2 AND "
      "statement_id = $3",
      {tenant, run.table, run.statement, run.rows_added, run.rows_removed}};
}

Result<std::vector<std::vector<Run>>> read_runs(database::Database& database, TenantId tenant,
                                                std::span<const ObjectId> tables, std::int64_t limit) {
  std::vector<database::Statement> selects;
  selects.reserve(tables.size());
  for (const ObjectId table : tables)
    selects.push_back({refresh_runs().select(" AND table_id = $2 ORDER BY seq DESC LIMIT $3"), {tenant, table, limit}});
  std::vector<std::vector<Run>> all;
  if (tables.empty()) return all;
  CARBON_ASSIGN(const auto transaction, database.begin(database::Mode::read));
  CARBON_ASSIGN(const std::vector<database::Rows> found, transaction->run_all(selects));
  for (const database::Rows& rows : found) {
    CARBON_ASSIGN(all.emplace_back(), refresh_runs().read_all(rows));
  }
  return all;
}

std::vector<database::Statement> forget_errors(TenantId tenant) {
  return {{"UPDATE refresh_runs SET error = NULL WHERE tenant_id = $1 AND error IS NOT NULL", {tenant}},
          {"UPDATE schedule_runs SET error = NULL WHERE tenant_id = $1 AND error IS NOT NULL", {tenant}}};
}

}  // namespace carbon::pipelines
