#pragma once

#include "database/mapping.h"
#include "pipelines/definition.h"
#include "pipelines/principal.h"

/// Statements that run at the times of a cron, as the database has them.
namespace carbon::pipelines {

struct Timetable {
  std::string statement;
  std::string cron;
  std::string time_zone = "UTC";
  catalog::Path space;
  std::int64_t retries = 0;
  std::int64_t retry_delay_seconds = 60;

  Result<void> validate() const;
  std::optional<std::int64_t> next_after(std::int64_t time_ms) const;
  bool operator==(const Timetable&) const = default;

  static json::About about() {
    return {.name = "ScheduleDefinition",
            .defaults = "time_zone namespace retries retry_delay_seconds",
            .notes = {{"cron", "Minute, hour, day, month and day of the week, as in a crontab"},
                      {"time_zone", "Of the cron, and of the statement"},
                      {"retries", "How often a failed run is tried again, from 0 to 10"}}};
  }
};

struct NewSchedule {
  std::string name;
  Timetable definition;
  std::optional<std::string> run_as;

  static json::About about() {
    return {.flat = "definition", .notes = {{"run_as", "By default the caller. Another needs ACT_AS"}}};
  }
};

/// What follows `CREATE [OR REPLACE] SCHEDULE [IF NOT EXISTS]` in `text`.
Result<NewSchedule> parse_schedule(sql::Reader& reader, std::string_view text, const sql::Dialect& dialect);
Result<std::string> read_schedule_name(sql::Reader& reader);

struct Schedule {
  /// One try at one of its times.
  struct Try {
    std::int64_t scheduled_ms = 0;
    std::int64_t number = 1;
    std::int64_t start_ms = 0;
    /// Stored before the statement is sent, so that after a crash it is looked for and not sent again.
    std::optional<OperationId> statement;
  };

  Uuid id = Uuid::random();
  std::string name;
  Timetable definition;
  Principal principal;
  SubjectId owner;
  bool is_paused = false;
  std::optional<std::int64_t> next_ms;
  std::optional<Try> attempt;

  std::optional<std::int64_t> due_ms() const { return attempt ? attempt->start_ms : next_ms; }
};

struct ScheduleRun {
  Uuid schedule;
  std::int64_t seq = 0;
  OperationId statement;
  SubjectId principal;
  std::int64_t scheduled_ms = 0;
  std::int64_t attempt = 1;
  std::int64_t started_ms = 0;
  std::int64_t ended_ms = 0;
  bool succeeded = false;
  std::optional<std::string> error;
};

const database::Mapping<Schedule>& schedule_rows();
const database::Mapping<ScheduleRun>& schedule_run_rows();

}  // namespace carbon::pipelines
