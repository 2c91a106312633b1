#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/fields.h"
#include "cli/dotted_names.h"

namespace carbon::cli {
namespace {
namespace schedule_commands {

const std::vector<Field>& fields() {
  using enum Field::Type;
  static const std::vector<Field> all{
      {"time_zone", "Of the cron and the statement, as in Europe/Berlin (default: UTC)"},
      {"retries", "How often a failed run is tried again (default: 0)", number},
      {"retry_delay_seconds", "Before each retry, as in 30 or 5m (default: 1m)", number, "--retry-delay"},
      {"run_as", "Its principal (default: you)"}};
  return all;
}

std::string path_of(const Session& session, std::string_view rest = "") {
  return session.client.in_tenant(concat("/schedules/", percent_encode(session.arguments.get("NAME")), rest));
}

Result<void> create(const Session& session) {
  const Arguments& arguments = session.arguments;
  CARBON_ASSIGN(json::Object body, fields_in(arguments, fields()));
  body.insert({{"name", arguments.get("NAME")},
               {"statement", arguments.get("STATEMENT")},
               {"cron", arguments.get("--cron")},
               {"replace", arguments.has("--replace")}});
  if (const auto space = arguments.find("--namespace")) {
    CARBON_ASSIGN(const Levels levels, parse_dotted(*space));
    body["namespace"] = json::to_array(levels);
  }
  CARBON_ASSIGN(const json::Value schedule, session.client.call("POST", session.client.in_tenant("/schedules"), body));
  return session.output.done(
      schedule, concat("The schedule ", text_at(schedule, "name"), " runs next at ", text_at(schedule, "next_run_at")));
}

Result<void> list(const Session& session) {
  CARBON_ASSIGN(const json::Value answer, session.client.call("GET", session.client.in_tenant("/schedules")));
  return session.output.table(answer.at("schedules").as_array(),
                              {"name", "state", "cron", "time_zone", "next_run_at", "run_as"});
}

Result<void> show(const Session& session) {
  return session.output.record(session.client.call("GET", path_of(session)));
}

Result<void> runs(const Session& session) {
  CARBON_ASSIGN(const json::Value answer, session.client.call("GET", path_of(session, "/runs")));
  return session.output.table(answer.at("runs").as_array(),
                              {"scheduled_at", "attempt", "started_at", "outcome", "statement_id", "error"});
}

Result<void> steer(std::string_view method, std::string_view route, std::string_view deed, const Session& session) {
  return session.output.done(session.client.call(method, path_of(session, route)),
                             concat(deed, " the schedule ", session.arguments.get("NAME")));
}

}  // namespace schedule_commands
}  // namespace

Noun schedule_noun() {
  namespace own = schedule_commands;
  const Parameter name = required("NAME", "The schedule's name");
  std::vector<Parameter> flags{
      name,
      required("STATEMENT", "One statement, or a BEGIN ATOMIC block"),
      required("--cron", "Minute, hour, day, month and day of the week, as in \"30 6 * * mon-fri\""),
      {"--namespace", "Of the tables that it names without one"},
      toggle("--replace", "Take the place of one with this name")};
  flags.append_range(flags_of(own::fields()));
  return {
      "schedule",
      "Run a statement at set times",
      {client_command("create", "Make one", flags, own::create),
       client_command("list", "List them, each with its state and next time", {}, own::list),
       client_command("show", "Show one", {name}, own::show),
       client_command("runs", "List its last runs", {name}, own::runs),
       client_command("run", "Have it run now, once", {name}, std::bind_front(own::steer, "POST", "/run", "Started")),
       client_command("pause", "Leave out its times", {name}, std::bind_front(own::steer, "POST", "/pause", "Paused")),
       client_command("resume", "Go on from its next time", {name},
                      std::bind_front(own::steer, "POST", "/resume", "Resumed")),
       client_command("delete", "Delete it with its history", {name},
                      std::bind_front(own::steer, "DELETE", "", "Deleted"))}};
}

}  // namespace carbon::cli
