#include "pipelines/scheduler.h"

#include "auth/authentication.h"
#include "base/text.h"
#include "pipelines/schedule.h"
#include "sql/own_statements.h"

namespace carbon::pipelines {
namespace {

class ScheduledRun {
 public:
  ScheduledRun(catalog::Catalog& catalog, sql::StatementRunner& statements, const jobs::Lease& lease)
      : catalog_(catalog), statements_(statements), lease_(lease), tenant_(lease.job.tenant) {}

  Result<void> run() {
    std::optional<Schedule> begun;
    CARBON_TRY(edit([&](catalog::Draft& draft, Schedule& schedule) {
      if (schedule.due_ms().value_or(INT64_MAX) > draft.now_ms()) return;
      if (!schedule.attempt) schedule.attempt = {schedule.next_ms.value()};
      if (!schedule.attempt->statement) {
        schedule.attempt->statement = OperationId::random();
        schedule.attempt->start_ms = draft.now_ms();
      }
      if (schedule.next_ms && schedule.next_ms <= draft.now_ms())
        schedule.next_ms = schedule.definition.next_after(draft.now_ms());
      begun = schedule;
    }));
    if (!begun) return {};
    CARBON_ASSIGN(const std::optional<Error> fault, run_statement(*begun));
    return edit([&](catalog::Draft& draft, Schedule& schedule) { finish(draft, schedule, *begun, fault); });
  }

 private:
  /// It does nothing if the schedule has been deleted.
  Result<void> edit(const std::function<void(catalog::Draft&, Schedule&)>& change) const {
    return catalog_.states.change(tenant_, [&](catalog::Draft& draft) -> Result<void> {
      CARBON_TRY(lease_.confirm(draft));
      CARBON_ASSIGN(
          auto schedule,
          schedule_rows().read_one(draft.transaction().run({schedule_rows().select_one, {tenant_, lease_.job.key}})));
      if (!schedule) return {};
      change(draft, *schedule);
      draft.write(schedule_rows().store(tenant_, *schedule));
      return {};
    });
  }

  /// Gives why it has failed. It fails itself if that is not known yet.
  Result<std::optional<Error>> run_statement(const Schedule& schedule) const {
    const OperationId id = schedule.attempt.value().statement.value();
    const Result<catalog::Context> context = schedule.principal.context(catalog_, tenant_, schedule_channel, id);
    if (failed_with(context, ErrorKind::forbidden)) return context.error();
    CARBON_TRY(context);
    Result<sql::Statement> sent = sql::read_again(catalog_.database, {.tenant = tenant_, .id = id});
    if (failed_with(sent, ErrorKind::not_found)) {
      const Timetable& timetable = schedule.definition;
      sent = statements_.submit(
          *context, {.text = timetable.statement, .space = timetable.space, .time_zone = timetable.time_zone});
      if (!sent && sent.error().kind != ErrorKind::unavailable && sent.error().kind != ErrorKind::outcome_unknown)
        return sent.error();
    }
    CARBON_TRY(sent);
    CARBON_ASSIGN(const sql::Statement ended,
                  sent->ended_ms ? sent : await_end(statements_, *context, *sent, lease_.guard()));
    return ended.state == sql::State::succeeded ? std::nullopt : ended.fault;
  }

  void finish(catalog::Draft& draft, Schedule& schedule, const Schedule& begun,
              const std::optional<Error>& fault) const {
    const Schedule::Try& tried = begun.attempt.value();
    const std::int64_t now_ms = draft.now_ms();
    const bool tries_again = fault && !schedule.is_paused && tried.number <= schedule.definition.retries;
    draft.record(catalog::system_caller(), {.type = fault ? "schedule.failed" : "schedule.succeeded",
                                            .object_id = schedule.name,
                                            .detail = {{"statement_id", tried.statement.value().text()},
                                                       {"attempt", tried.number},
                                                       {"tries_again", tries_again}}});
    const auto words =
        fault.transform([](const Error& error) { return printable_lines(error.message.substr(0, max_error_bytes)); });
    draft.write(schedule_run_rows().store(
        tenant_, {schedule.id, draft.state().revision.seq, tried.statement.value(), begun.principal.id,
                  tried.scheduled_ms, tried.number, tried.start_ms, now_ms, !fault, words}));
    draft.write(
        {"DELETE FROM schedule_runs WHERE tenant_id = $1 AND schedule_id = $2 AND seq <= (SELECT seq FROM schedule_runs"
         " WHERE tenant_id = $1 AND schedule_id = $2 ORDER BY seq DESC LIMIT 1 OFFSET $3)",
         {tenant_, schedule.id, kept_runs}});
    schedule.attempt.reset();
    if (tries_again)
      schedule.attempt = {tried.scheduled_ms, tried.number + 1,
                          now_ms + (schedule.definition.retry_delay_seconds * 1000)};
  }

  catalog::Catalog& catalog_;
  sql::StatementRunner& statements_;
  const jobs::Lease& lease_;
  const TenantId tenant_;
};

}  // namespace

void add_scheduler(catalog::Catalog& catalog, sql::StatementRunner& statements, const Options& options) {
  catalog.registry.add_table("schedules");
  catalog.registry.add_table("schedule_runs");
  catalog.jobs.add(
      {.name = "scheduled-statement",
       .run = [&](jobs::Lease& lease) { return jobs::done(ScheduledRun(catalog, statements, lease).run()); },
       .finders = {{"SELECT tenant_id, id AS job_key FROM schedules WHERE due_ms <= $1", nullptr, true}},
       .max_running = options.max_running_refreshes,
       .max_running_per_tenant = (options.max_running_refreshes + 1) / 2,
       .needs_store = jobs::NeedsStore::of_tenant});
}

}  // namespace carbon::pipelines
