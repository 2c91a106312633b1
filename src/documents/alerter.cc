#include "documents/alerter.h"

#include "auth/authentication.h"
#include "base/text.h"
#include "documents/alerts.h"
#include "sql/own_statements.h"

namespace carbon::documents {
namespace {

constexpr std::size_t max_alert_error_bytes = 2000;

struct Alerter {
  catalog::Catalog& catalog;
  sql::StatementRunner& statements;
  ResultCache& cache;

  Result<bool> check(const Alert& alert, const jobs::Lease& lease) const {
    CARBON_ASSIGN(const catalog::Context context, alert.principal.context(catalog, lease.job.tenant, "alert"));
    CARBON_ASSIGN(const catalog::View view, context.view());
    CARBON_ASSIGN(const sql::Query query, alert.rule.query_in(context.tenant()));
    CARBON_ASSIGN(const auto found, cache.find_or_start(view, statements, query, ResultCache::MayWait::no));
    CARBON_ASSIGN(const sql::Statement ended, found.statement.ended_ms
                                                  ? found.statement
                                                  : await_end(statements, context, found.statement, lease.guard()));
    cache.look_again(view, query);
    return sql::read_rows(context, ended).transform([](const json::Array& rows) { return !rows.empty(); });
  }

  /// An event has no value of the query's, since those who read events may not read its tables.
  static void note(catalog::Draft& draft, Alert& alert, const Result<bool>& holds) {
    const auto raise = [&](const char* type) {
      draft.record(catalog::system_caller(),
                   {.type = type, .object_id = alert.name, .detail = {{"owner", alert.principal.name}}});
    };
    if (!holds && !alert.error) raise("alert.failed");
    if (holds && *holds != alert.is_holding) {
      raise(*holds ? "alert.started" : "alert.stopped");
      alert.is_holding = *holds;
      alert.since_ms = draft.now_ms();
    }
    alert.error.reset();
    if (!holds) alert.error = printable_lines(holds.error().message.substr(0, max_alert_error_bytes));
    alert.checked_ms = draft.now_ms();
    alert.due_ms = draft.now_ms() + (alert.rule.interval_seconds * 1000);
  }

  Result<jobs::Next> operator()(const jobs::Lease& lease) const {
    const database::Statement select{alert_rows().select_one, {lease.job.tenant, lease.job.key}};
    CARBON_ASSIGN(const std::optional<Alert> due, alert_rows().read_one(catalog.database.read(select)));
    if (!due || due->due_ms > catalog.clock.now_ms()) return jobs::Next();
    const Result<bool> holds = check(*due, lease);
    return jobs::done(catalog.states.change(lease.job.tenant, [&](catalog::Draft& draft) -> Result<void> {
      CARBON_TRY(lease.confirm(draft));
      CARBON_ASSIGN(std::optional<Alert> alert, alert_rows().read_one(draft.transaction().run(select)));
      if (!alert) return {};
      note(draft, *alert, holds);
      draft.write(alert_rows().store(draft.tenant(), *alert));
      return {};
    }));
  }
};

}  // namespace

void add_alerter(catalog::Catalog& catalog, sql::StatementRunner& statements, ResultCache& cache) {
  catalog.registry.add_table("alerts");
  catalog.jobs.add({.name = "alert",
                    .run = Alerter{catalog, statements, cache},
                    .finders = {{"SELECT tenant_id, id AS job_key FROM alerts WHERE due_ms <= $1"}},
                    .max_running = 4,
                    .max_running_per_tenant = 2,
                    .needs_store = jobs::NeedsStore::of_tenant});
}

}  // namespace carbon::documents
