#include "pipelines/schedule.h"

#include "base/text.h"
#include "database/columns.h"
#include "pipelines/cron.h"
#include "pipelines/options.h"
#include "sql/script.h"

namespace carbon::pipelines {
namespace {

constexpr std::int64_t max_retries = 10;
constexpr std::int64_t longest_retry_delay_seconds = 24LL * 3600;

Result<void> read_schedule_clause(sql::Reader& reader, NewSchedule& schedule) {
  Timetable& timetable = schedule.definition;
  const auto take = [&](std::string_view words) {
    const bool is_it = reader.take(words);
    if (is_it) reader.take("=");
    return is_it;
  };
  if (take("cron")) {
    CARBON_ASSIGN(timetable.cron, reader.text("a cron time"));
  } else if (take("at time zone")) {
    CARBON_ASSIGN(timetable.time_zone, reader.text("a time zone"));
  } else if (take("retries")) {
    CARBON_ASSIGN(timetable.retries, reader.integer("a number of retries"));
  } else if (take("retry_delay")) {
    CARBON_ASSIGN(timetable.retry_delay_seconds, read_duration(reader));
  } else if (take("run as")) {
    CARBON_ASSIGN(schedule.run_as, read_principal(reader));
  } else {
    return reader.expected("CRON, AT TIME ZONE, RETRIES, RETRY_DELAY, RUN AS or AS");
  }
  return {};
}

}  // namespace

Result<void> Timetable::validate() const {
  if (trim(statement).empty() || statement.size() > max_definition_bytes || statement.contains('\0'))
    return bad_request("A schedule's statement is SQL of 1 to {} bytes", max_definition_bytes);
  if (retries < 0 || retries > max_retries) return bad_request("A schedule has 0 to {} retries", max_retries);
  if (retry_delay_seconds < 1 || retry_delay_seconds > longest_retry_delay_seconds)
    return bad_request("The delay of a retry is from a second to a day");
  return Cron::parse(cron, time_zone).transform([](const Cron&) {});
}

std::optional<std::int64_t> Timetable::next_after(std::int64_t time_ms) const {
  return Cron::parse(cron, time_zone).value().next_after(time_ms);
}

Result<std::string> read_schedule_name(sql::Reader& reader) {
  if (!reader.peek().is_name()) return reader.expected("a schedule's name");
  return to_lower(reader.next().value());
}

Result<NewSchedule> parse_schedule(sql::Reader& reader, std::string_view text, const sql::Dialect& dialect) {
  NewSchedule schedule;
  CARBON_ASSIGN(schedule.name, read_schedule_name(reader));
  while (!reader.is_at("as")) CARBON_TRY(read_schedule_clause(reader, schedule));
  if (schedule.definition.cron.empty()) return reader.expected("CRON '…'");
  reader.next();
  if (reader.is_at_end()) return reader.expected("a statement");
  const std::vector<sql::Script::Piece> statements = sql::split_script(text.substr(reader.peek().start), dialect).all();
  if (statements.size() > 1) return reader.refuse("A schedule has one statement; put several in BEGIN ATOMIC … END");
  schedule.definition.statement = trim(statements.at(0).text);
  CARBON_TRY(schedule.definition.validate());
  return schedule;
}

const database::Mapping<Schedule>& schedule_rows() {
  static const database::Mapping<Schedule> rows("schedules", 1,
                                                {{"id", &Schedule::id},
                                                 {"name", &Schedule::name},
                                                 database::in_json("definition", &Schedule::definition),
                                                 database::in_json("principal", &Schedule::principal),
                                                 {"owner_id", &Schedule::owner},
                                                 {"is_paused", &Schedule::is_paused},
                                                 {"next_ms", &Schedule::next_ms},
                                                 database::in_json("attempt", &Schedule::attempt),
                                                 database::derived("due_ms", &Schedule::due_ms)});
  return rows;
}

const database::Mapping<ScheduleRun>& schedule_run_rows() {
  static const database::Mapping<ScheduleRun> rows("schedule_runs", 2,
                                                   {{"schedule_id", &ScheduleRun::schedule},
                                                    {"seq", &ScheduleRun::seq},
                                                    {"statement_id", &ScheduleRun::statement},
                                                    {"principal_id", &ScheduleRun::principal},
                                                    {"scheduled_ms", &ScheduleRun::scheduled_ms},
                                                    {"attempt", &ScheduleRun::attempt},
                                                    {"started_ms", &ScheduleRun::started_ms},
                                                    {"ended_ms", &ScheduleRun::ended_ms},
                                                    {"succeeded", &ScheduleRun::succeeded},
                                                    {"error", &ScheduleRun::error}});
  return rows;
}

}  // namespace carbon::pipelines
