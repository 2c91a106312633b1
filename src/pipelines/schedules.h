#pragma once

#include "pipelines/schedule.h"

/// A schedule is seen and steered by whoever made it, by its principal, and by those who manage the tenant's access.
namespace carbon::pipelines {

struct ShownScheduleRun {
  OperationId statement_id;
  json::Time scheduled_at;
  std::int64_t attempt = 1;
  json::Time started_at;
  json::Time ended_at;
  json::OneOf<"succeeded failed"> outcome;
  json::Nullable<std::string> error;

  static json::About about() { return {.name = "ScheduleRun"}; }
};

struct ShownSchedule {
  std::string name;
  Timetable definition;
  std::string run_as;
  json::OneOf<"scheduled running retrying failing paused"> state;
  json::Nullable<json::Time> next_run_at;
  json::Nullable<ShownScheduleRun> last_run;

  static json::About about() { return {.name = "StatementSchedule", .flat = "definition"}; }
};

/// One that is replaced keeps its history, and stays paused if it was.
Result<ShownSchedule> define_schedule(const catalog::Context& context, const NewSchedule& request, IfTaken if_taken);
Result<ShownSchedule> show_schedule(const catalog::View& view, const std::string& name);
Result<std::vector<ShownSchedule>> list_schedules(const catalog::View& view);
/// The newest first.
Result<std::vector<ShownScheduleRun>> list_schedule_runs(const catalog::View& view, const std::string& name);

/// A pause lets a running statement end, and leaves out its retries. `run` has it run now, once.
enum class Steering : std::uint8_t { pause, resume, run };
Result<ShownSchedule> steer_schedule(const catalog::Context& context, const std::string& name, Steering steering);
Result<void> delete_schedule(const catalog::Context& context, const std::string& name);

/// For the operator: the tenant and the name of each, and whether its last run has failed.
Result<std::vector<std::tuple<TenantId, std::string, bool>>> read_schedule_health(database::Database& database);

}  // namespace carbon::pipelines
