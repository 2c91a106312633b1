#include "api/admin/routes.h"
#include "api/admin/shown_statement.h"
#include "pipelines/plan.h"
#include "pipelines/round.h"
#include "pipelines/schedules.h"
#include "pipelines/shown.h"
#include "pipelines/views.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace pipeline_handlers {

struct RefreshRequest {
  bool full = false;
  Wait wait_timeout = 10;

  static About about() {
    return {.defaults = "*", .notes = {{"wait_timeout", "How long to wait for its end, from 0s to 50s"}}};
  }
};

Described<ShownStatement> refresh(Call& call, const View& view, ObjectId table, const RefreshRequest& request) {
  CARBON_TRY(pipelines::find_view(view, table, access::Privilege::table_write_data));
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(call.context.tenant()));
  const std::string text =
      pipelines::refresh_text(pipelines::name_in(view.state(), *view.state().table(table)), engine->dialect);
  CARBON_ASSIGN(const sql::Statement statement,
                call.service.statements.submit(call.context, {.text = request.full ? text + " FULL" : text}));
  return answer_within(call, statement, request.wait_timeout.seconds);
}

template <bool is_paused>
Result<pipelines::ShownView> set_paused(const Context& context, ObjectId table) {
  CARBON_TRY(pipelines::alter_view(context, table, {}, is_paused));
  return context.view().and_then([&](const View& view) { return pipelines::show_view(view, table); });
}

Result<pipelines::Plan> plan(Call& call, const pipelines::PlanRequest& request) {
  return pipelines::plan_pipeline(call.context, call.service.statements, request);
}

struct ScheduleRequest {
  pipelines::NewSchedule schedule;
  bool replace = false;

  static About about() { return {.name = "NewSchedule", .flat = "schedule", .defaults = "replace"}; }
};

Result<pipelines::ShownSchedule> create_schedule(const Context& context, const ScheduleRequest& request) {
  return pipelines::define_schedule(context, request.schedule,
                                    request.replace ? pipelines::IfTaken::replace : pipelines::IfTaken::fail);
}

template <pipelines::Steering steering>
Result<pipelines::ShownSchedule> steer(const Context& context, const std::string& name) {
  return pipelines::steer_schedule(context, name, steering);
}

}  // namespace pipeline_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_pipeline_routes(const Scope& tenant) {
  namespace own = pipeline_handlers;
  const std::string view = "/materialized-views/{id}";
  tenant.add({"GET", "/materialized-views", "materialized-view.list", "listMaterializedViews",
              "Each with its state, lag and sources", "materialized_views"},
             pipelines::list_views);
  tenant.add({"GET", view, "materialized-view.get", "getMaterializedView", "One of them"}, pipelines::show_view);
  tenant.add({"GET", view + "/runs", "materialized-view.get", "listRefreshRuns",
              "Its last 100 refreshes, the newest first", "runs"},
             pipelines::list_runs);
  tenant.add({"POST", view + "/refresh", "statement.submit", "refreshMaterializedView", "Send its REFRESH statement"},
             own::refresh);
  tenant.add({"POST", view + "/pause", "materialized-view.pause", "pauseMaterializedView",
              "Refresh it only on request; views above it wait"},
             own::set_paused<true>);
  tenant.add(
      {"POST", view + "/resume", "materialized-view.resume", "resumeMaterializedView", "Keep its target lag again"},
      own::set_paused<false>);
  Scope large = tenant;
  large.max_body_bytes = 8 * mib;
  large.add({"POST", "/pipeline-plans", "pipeline.plan", "planPipeline",
             "What SQL files would make, change and rebuild, and their mistakes"},
            own::plan, foreign);

  using pipelines::Steering;
  const std::string schedule = "/schedules/{name}";
  tenant.add({"POST", "/schedules", "schedule.create", "createSchedule", "Run a statement at the times of a cron"},
             own::create_schedule);
  tenant.add({"GET", "/schedules", "schedule.list", "listSchedules",
              "The caller's schedules; with CATALOG_MANAGE_ACCESS, all", "schedules"},
             pipelines::list_schedules);
  tenant.add({"GET", schedule, "schedule.get", "getSchedule", "Its state, its next time and its last run"},
             pipelines::show_schedule);
  tenant.add(
      {"GET", schedule + "/runs", "schedule.get", "listScheduleRuns", "Its last 100 runs, the newest first", "runs"},
      pipelines::list_schedule_runs);
  tenant.add({"POST", schedule + "/run", "schedule.run", "runSchedule", "Have it run now, once"},
             own::steer<Steering::run>);
  tenant.add({"POST", schedule + "/pause", "schedule.pause", "pauseSchedule", "Leave out its times"},
             own::steer<Steering::pause>);
  tenant.add({"POST", schedule + "/resume", "schedule.resume", "resumeSchedule", "Go on from its next time"},
             own::steer<Steering::resume>);
  tenant.add({"DELETE", schedule, "schedule.delete", "deleteSchedule", "Delete it with its history"},
             pipelines::delete_schedule);
}

}  // namespace carbon::api::admin
