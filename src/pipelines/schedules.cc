#include "pipelines/schedules.h"

#include "base/text.h"
#include "pipelines/options.h"

namespace carbon::pipelines {
namespace {

bool is_steered_by(const catalog::View& view, const Schedule& schedule) {
  const SubjectId caller = view.context().caller().id();
  return caller == schedule.owner || caller == schedule.principal.id ||
         view.decide({}).held.has(access::Privilege::catalog_manage_access);
}

database::Statement select_schedule(TenantId tenant, const std::string& name) {
  return {schedule_rows().select(" AND name = $2"), {tenant, is_slug(name) ? name : ""}};
}

Result<Schedule> schedule_in(const catalog::View& view, const std::string& name, const Result<database::Rows>& rows) {
  CARBON_ASSIGN(std::optional<Schedule> schedule, schedule_rows().read_one(rows));
  if (!schedule || !is_steered_by(view, *schedule)) return not_found("There is no schedule {}", name);
  return *std::move(schedule);
}

Result<Schedule> find_schedule(const catalog::View& view, const std::string& name) {
  return schedule_in(view, name,
                     view.context().catalog().database.read(select_schedule(view.context().tenant().id, name)));
}

Result<Schedule> lock_schedule(catalog::Change& change, const std::string& name) {
  return schedule_in(change, name, change.draft().transaction().run(select_schedule(change.draft().tenant(), name)));
}

Result<std::vector<ShownScheduleRun>> runs_of(const catalog::View& view, const Schedule& schedule, std::int64_t limit) {
  const database::Statement select{schedule_run_rows().select(" AND schedule_id = $2 ORDER BY seq DESC LIMIT $3"),
                                   {view.context().tenant().id, schedule.id, limit}};
  CARBON_ASSIGN(const std::vector<ScheduleRun> runs,
                schedule_run_rows().read_all(view.context().catalog().database.read(select)));
  std::vector<ShownScheduleRun> shown;
  shown.reserve(runs.size());
  for (const ScheduleRun& run : runs) {
    shown.push_back({run.statement, run.scheduled_ms, run.attempt, run.started_ms, run.ended_ms,
                     run.succeeded ? "succeeded" : "failed", run.error.transform([&](const std::string& words) {
                       return error_for(view, run.principal, words);
                     })});
  }
  return shown;
}

std::string_view state_name(const Schedule& schedule, bool has_failed) {
  if (schedule.attempt) return schedule.attempt->statement || schedule.attempt->number == 1 ? "running" : "retrying";
  if (schedule.is_paused) return "paused";
  return has_failed ? "failing" : "scheduled";
}

Result<ShownSchedule> shown_schedule(const catalog::View& view, const Schedule& schedule) {
  CARBON_ASSIGN(const std::vector<ShownScheduleRun> runs, runs_of(view, schedule, 1));
  return ShownSchedule{schedule.name,
                       schedule.definition,
                       schedule.principal.name,
                       state_name(schedule, !runs.empty() && runs.front().outcome == "failed"),
                       schedule.attempt && schedule.attempt->statement ? schedule.next_ms : schedule.due_ms(),
                       runs.empty() ? std::nullopt : std::optional(runs.front())};
}

void store_schedule(catalog::Change& change, Schedule& schedule, std::string_view event) {
  schedule.next_ms = schedule.is_paused ? std::nullopt : schedule.next_ms.or_else([&] {
    return schedule.definition.next_after(change.draft().now_ms());
  });
  change.draft().write(schedule_rows().store(change.draft().tenant(), schedule));
  change.record({.type = concat("schedule.", event),
                 .object_id = schedule.name,
                 .detail = {{"cron", schedule.definition.cron}, {"run_as", schedule.principal.name}}});
}

}  // namespace

Result<ShownSchedule> define_schedule(const catalog::Context& context, const NewSchedule& request, IfTaken if_taken) {
  if (!is_slug(request.name))
    return bad_request("A schedule's name is 1 to 63 lower-case letters, digits, dashes and underscores");
  CARBON_TRY(request.definition.validate());
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const Principal principal, Principal::of(view, request.run_as));
  CARBON_ASSIGN(const Schedule stored, context.change<Schedule>([&](catalog::Change& change) -> Result<Schedule> {
    catalog::Draft& draft = change.draft();
    CARBON_TRY(change.require_on_tenant(std::nullopt));
    CARBON_ASSIGN(const auto old,
                  schedule_rows().read_one(draft.transaction().run(select_schedule(draft.tenant(), request.name))));
    if (old && (if_taken == IfTaken::fail || !is_steered_by(change, *old)))
      return already_exists("There is a schedule {} already", request.name);
    if (old && if_taken == IfTaken::pass) return *old;
    CARBON_ASSIGN(const database::Rows count,
                  draft.transaction().run({"SELECT count(*) FROM schedules WHERE tenant_id = $1", {draft.tenant()}}));
    if (!old && count[0][0].integer() >= max_tenant_schedules)
      return too_large("A tenant has at most {} schedules", max_tenant_schedules);
    Schedule schedule = old.value_or(Schedule{.name = request.name});
    schedule.definition = request.definition;
    schedule.principal = principal;
    schedule.owner = context.caller().id();
    schedule.next_ms.reset();
    store_schedule(change, schedule, old ? "replaced" : "created");
    return schedule;
  }));
  return shown_schedule(view, stored);
}

Result<ShownSchedule> show_schedule(const catalog::View& view, const std::string& name) {
  return find_schedule(view, name).and_then(std::bind_front(shown_schedule, std::cref(view)));
}

Result<std::vector<ShownSchedule>> list_schedules(const catalog::View& view) {
  const database::Statement select{schedule_rows().select(" ORDER BY name"), {view.context().tenant().id}};
  CARBON_ASSIGN(const std::vector<Schedule> all,
                schedule_rows().read_all(view.context().catalog().database.read(select)));
  std::vector<ShownSchedule> shown;
  for (const Schedule& schedule : all) {
    if (!is_steered_by(view, schedule)) continue;
    CARBON_ASSIGN(shown.emplace_back(), shown_schedule(view, schedule));
  }
  return shown;
}

Result<std::vector<ShownScheduleRun>> list_schedule_runs(const catalog::View& view, const std::string& name) {
  return find_schedule(view, name).and_then([&](const Schedule& schedule) {
    return runs_of(view, schedule, kept_runs);
  });
}

Result<ShownSchedule> steer_schedule(const catalog::Context& context, const std::string& name, Steering steering) {
  CARBON_ASSIGN(const Schedule stored, context.change<Schedule>([&](catalog::Change& change) -> Result<Schedule> {
    CARBON_ASSIGN(Schedule schedule, lock_schedule(change, name));
    const std::int64_t now_ms = change.draft().now_ms();
    const bool is_running = schedule.attempt && schedule.attempt->statement;
    if (steering == Steering::run && is_running) return already_exists("The schedule {} is running", name);
    if (steering == Steering::run) schedule.attempt = {now_ms, 1, now_ms};
    if (steering != Steering::run) schedule.is_paused = steering == Steering::pause;
    if (steering == Steering::pause && !is_running) schedule.attempt.reset();
    constexpr std::array events{"paused", "resumed", "run-requested"};
    store_schedule(change, schedule, events.at(std::to_underlying(steering)));
    return schedule;
  }));
  return context.view().and_then([&](const catalog::View& view) { return shown_schedule(view, stored); });
}

Result<void> delete_schedule(const catalog::Context& context, const std::string& name) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_ASSIGN(const Schedule schedule, lock_schedule(change, name));
    const database::Row key{context.tenant().id, schedule.id};
    change.draft().write({schedule_rows().erase_one, key});
    change.draft().write({"DELETE FROM schedule_runs WHERE tenant_id = $1 AND schedule_id = $2", key});
    change.record({.type = "schedule.deleted", .object_id = schedule.name});
    return {};
  });
}

Result<std::vector<std::tuple<TenantId, std::string, bool>>> read_schedule_health(database::Database& database) {
  CARBON_ASSIGN(
      const database::Rows rows,
      database.read({"SELECT tenant_id, name, (SELECT succeeded FROM schedule_runs r WHERE r.tenant_id = s.tenant_id"
                     " AND r.schedule_id = s.id ORDER BY seq DESC LIMIT 1) FROM schedules s",
                     {}}));
  std::vector<std::tuple<TenantId, std::string, bool>> all;
  all.reserve(rows.size());
  for (const database::Row& row : rows)
    all.emplace_back(row[0].id<TenantId>(), row[1].text(), row[2].optional_integer() == 0);
  return all;
}

}  // namespace carbon::pipelines
