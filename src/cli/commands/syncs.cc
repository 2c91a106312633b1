#include <thread>

#include "base/encoding.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/commands/fields.h"
#include "cli/commands/file_options.h"

namespace carbon::cli {
namespace {
namespace sync_commands {

const std::vector<Field>& fields() {
  static const std::vector<Field> all{
      {"interval_seconds", "From one run to the next, as in 30 or 5m (default: 1h for full, 5s for cdc, else 1m)",
       Field::Type::number, "--every"},
      {"cursor", "For the mode cursor: the column that rises with each insert and update"},
      {"publication", "For cdc: one that the database's owner has made (default: Carbon makes its own)"},
      {"except", "A table of the schema to leave out", Field::Type::list}};
  return all;
}

std::string path_of(const Session& session) {
  return session.client.in_tenant("/syncs/" + percent_encode(session.arguments.get("NAME")));
}

/// Until its tables have all that the origin had at that time.
Result<json::Value> await_current(const Session& session, const std::string& since) {
  for (;; std::this_thread::sleep_for(std::chrono::milliseconds(100))) {
    CARBON_ASSIGN(json::Value sync, session.client.call("GET", path_of(session)));
    const std::string state = text_at(sync, "state");
    const bool waits = state == "copying" || (state == "following" && text_at(sync, "current_at") < since);
    show_progress(waits ? concat("The sync is ", state) : "");
    if (waits) continue;
    if (state == "following") return sync;
    return unprocessable("The sync {} is {}{}", text_at(sync, "name"), state,
                         sync.at("error").is_null() ? "" : ": " + text_at(sync, "error"));
  }
}

Result<void> report(const Session& session, const json::Value& sync, std::string_view deed) {
  const std::string sentence = concat(deed, " the sync ", text_at(sync, "name"));
  if (!session.arguments.has("--wait"))
    return session.output.done(sync,
                               concat(sentence, "; `carbon sync show ", text_at(sync, "name"), "` says how far it is"));
  return session.output.done(await_current(session, text_at(sync, "seen_at")), sentence + ", and it has caught up");
}

Result<void> create(const Session& session) {
  const Arguments& arguments = session.arguments;
  CARBON_ASSIGN(json::Object body, fields_in(arguments, fields()));
  body["name"] = arguments.get("NAME");
  body["from"] = arguments.get("--from");
  body["to"] = arguments.get("--to");
  body["mode"] = to_lower(arguments.get("--mode"));
  if (arguments.has("--replace")) body["replace"] = true;
  CARBON_ASSIGN(const json::Object format, format_options_in(arguments));
  CARBON_ASSIGN(const json::Object copy, copy_options_in(arguments));
  if (!format.empty()) body["format_options"] = format;
  if (!copy.empty()) body["copy_options"] = copy;
  CARBON_ASSIGN(const json::Value sync, session.client.call("POST", session.client.in_tenant("/syncs"), body));
  return report(session, sync, "Created");
}

Result<void> list(const Session& session) {
  CARBON_ASSIGN(const json::Value answer, session.client.call("GET", session.client.in_tenant("/syncs")));
  return session.output.table(answer.at("syncs").as_array(),
                              {"name", "mode", "from", "to", "state", "lag_seconds", "slot_bytes", "error"});
}

Result<void> show(const Session& session) {
  CARBON_ASSIGN(json::Value sync, session.client.call("GET", path_of(session)));
  for (json::Value& table : sync.at("tables").as_array()) {
    if (!session.output.as_json) table = text_at(table, "name");
  }
  return session.output.record(sync);
}

Result<void> pause(const Session& session) {
  return session.output.done(session.client.call("POST", path_of(session) + "/pause"),
                             "Paused the sync " + session.arguments.get("NAME"));
}

Result<void> steer(std::string_view route, std::string_view deed, const Session& session) {
  CARBON_ASSIGN(const json::Value sync, session.client.call("POST", concat(path_of(session), route)));
  return report(session, sync, deed);
}

Result<void> erase(const Session& session) {
  return session.output.done(
      session.client.call("DELETE", path_of(session) + (session.arguments.has("--force") ? "?force=true" : "")),
      concat("Deleted the sync ", session.arguments.get("NAME"), "; its tables stay"));
}

}  // namespace sync_commands
}  // namespace

Noun sync_noun() {
  using namespace sync_commands;
  const Parameter name = required("NAME", "The sync's name");
  const Parameter wait = toggle("--wait", "Return once it has caught up, and fail if it fails");
  std::vector<Parameter> flags{name,
                               required("--from", "CONNECTION.SCHEMA, CONNECTION.SCHEMA.TABLE, or for files a prefix"),
                               required("--to", "A namespace, or for files a table"),
                               required("--mode", "full, cursor, cdc or files"),
                               toggle("--replace", "Take over the tables that exist"),
                               wait};
  flags.append_range(flags_of(fields()));
  flags.append_range(file_flags());
  return {
      "sync",
      "Keep tables equal to a connection's, or load a prefix regularly",
      {client_command("create", "Make one, which starts at once and runs as you", flags, sync_commands::create),
       client_command("list", "List them, each with its state, lag and last error", {}, sync_commands::list),
       client_command("show", "Show one", {name}, sync_commands::show),
       client_command("pause", "Let it commit nothing more", {name}, sync_commands::pause),
       client_command("resume", "Have it go on, and run now", {name, wait},
                      std::bind_front(steer, "/resume", "Resumed")),
       client_command("recopy", "Copy its tables again, as the origin has them now", {name, wait},
                      std::bind_front(steer, "/recopy", "Restarted")),
       client_command("delete", "Delete it and drop its slot; its tables stay",
                      {name, toggle("--force", "Forget it, and leave its slot at the origin")}, sync_commands::erase)}};
}

}  // namespace carbon::cli
