
#include "base/encoding.h"
#include "base/environment.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/commands/fields.h"
#include "cli/commands/objects.h"
#include "cli/jobs.h"
#include "server/places.h"

namespace carbon::cli {
namespace {
namespace connection_commands {

std::vector<Field> address_fields() {
  return {{"type", "postgresql, or mysql for MySQL and MariaDB; needed"},
          {"host", "A name or an address that an operator has allowed; needed"},
          {"port", "(default: 5432 or 3306)", Field::Type::number},
          {"database", "Needed"}};
}

std::vector<Field> option_fields() {
  return {{"user", "Whom Carbon signs in as; give it nothing but SELECT"},
          {"tls", "disable, prefer, require or verify-full (default: verify-full, and prefer for this machine)"},
          {"suspend_grants", "false if its tables are rebuilt regularly, and their grants are to go on counting",
           Field::Type::boolean},
          {"inherit_grants", "true to let grants on the tenant reach it, so that the role reader reads all of it",
           Field::Type::boolean},
          {"allow_row_security", "true to read PostgreSQL tables of which row-level security hides some rows",
           Field::Type::boolean},
          {"numeric_as_string", "true to read PostgreSQL's numeric without a precision as text, with every digit",
           Field::Type::boolean}};
}

std::vector<Field> schedule_fields() {
  return {{"names_seconds", "How often to discover names, which is cheap; 0 for never", Field::Type::number},
          {"details_seconds", "How often to read each table's columns and keys too; 0 for never", Field::Type::number}};
}

std::string path_of(const Session& session, std::string_view connection, std::string_view rest = "") {
  return session.client.in_tenant(concat("/connections/", percent_encode(connection), rest));
}

std::string own_path(const Session& session, std::string_view rest = "") {
  return path_of(session, session.arguments.get("NAME"), rest);
}

Result<json::Object> options_in(const Arguments& arguments) {
  CARBON_ASSIGN(json::Object body, fields_in(arguments, option_fields()));
  if (const auto file = arguments.find("--password-file")) {
    CARBON_ASSIGN(body["password"], server::read_secret(*file));
  } else if (const auto password = environment("CARBON_CONNECTION_PASSWORD"); password && body.contains("user")) {
    body["password"] = *password;
  }
  if (const auto file = arguments.find("--ca-file")) {
    CARBON_ASSIGN(body["ca_certificate"], file->empty() ? "" : read_text_file(*file));
  }
  return body;
}

Result<void> create(const Session& session) {
  CARBON_ASSIGN(json::Object body, options_in(session.arguments));
  CARBON_ASSIGN(const json::Object address, fields_in(session.arguments, address_fields()));
  body.insert(address.begin(), address.end());
  const std::string name = session.arguments.get("NAME");
  body["name"] = name;
  return session.output.done(
      session.client.call("POST", session.client.in_tenant("/connections"), body),
      fmt::format("Connected. Query its tables as {0}.SCHEMA.TABLE, and mirror them with `carbon mirror refresh {0}`",
                  name));
}

Result<void> update(const Session& session) {
  CARBON_ASSIGN(const json::Object body, options_in(session.arguments));
  if (body.empty()) return bad_request("Say what to change; see --help");
  return session.output.record(session.client.call("PATCH", own_path(session), body));
}

Result<void> schedule(const Session& session) {
  CARBON_ASSIGN(const json::Object body, fields_in(session.arguments, schedule_fields()));
  if (body.empty()) return bad_request("Give --names-seconds or --details-seconds");
  return session.output.record(session.client.call("PATCH", own_path(session, "/schedule"), body));
}

Result<void> list(const Session& session) {
  const auto field = [](const char* heading, const char* key) {
    return Column(heading, [key](const json::Value& each) { return text_at(each, key); });
  };
  return session.output.table(
      session.client.list(session.client.in_tenant("/connections"), "connections"),
      {"name", "type", "host", "database", "user", field("REFRESH", "refresh/state"), field("AT", "refresh/ended_at")});
}

Result<void> show(const Session& session) {
  return session.output.record(session.client.call("GET", own_path(session)));
}

Result<void> erase(const Session& session) {
  CARBON_TRY(session.client.call("GET", own_path(session)));
  const std::string name = session.arguments.get("NAME");
  if (!session.arguments.has("--yes"))
    return bad_request("This deletes {} with all grants, labels and lineage of its tables; add --yes", name);
  return session.output.done(session.client.call("DELETE", own_path(session)), "Deleted the connection " + name);
}

Result<json::Object> object_in(const Session& session) {
  return parse_dotted(session.arguments.get("OBJECT")).and_then(on_foreign);
}

Result<void> refresh(const Session& session) {
  CARBON_ASSIGN(const json::Object on, object_in(session));
  const json::Object body{{"on", on}, {"details", !session.arguments.has("--names-only")}};
  CARBON_ASSIGN(const json::Value begun,
                session.client.call("POST", session.client.in_tenant("/mirror/refresh"), body));
  CARBON_ASSIGN(const json::Value job,
                await_job(session.client, session.client.in_tenant("/jobs/" + text_at(begun, "id"))));
  if (job.at("state") != "succeeded") return unprocessable("{}", text_at(job, "error"));
  const json::Value& run = job.at("progress");
  return session.output.done(
      run, fmt::format("Tables: {}. New: {}. Changed: {}. Gone: {}. Out of sight: {}", text_at(run, "tables"),
                       text_at(run, "new"), text_at(run, "changed"), text_at(run, "gone"), text_at(run, "unseen")));
}

std::string change_text(const json::Value& change) {
  const auto part = [&](std::string_view before, std::string_view key) {
    return change.at(key).is_null() ? "" : concat(before, text_at(change, key));
  };
  return concat(text_at(change, "change"), part(" ", "column"),
                change.at("to").is_null() ? part(", which was ", "from") : part(" from ", "from"), part(" to ", "to"));
}

std::string note_on(const json::Value& object) {
  std::vector<std::string> notes;
  if (object.at("conflict").as_bool()) notes.emplace_back("CONFLICT");
  if (object.at("replaced").as_bool()) notes.emplace_back("the name now means something else");
  if (object.at("grants_suspended").as_bool()) notes.emplace_back("its own grants do not count");
  for (const json::Value& change : object.at("changes").as_array()) notes.push_back(change_text(change));
  if (!object.at("error").is_null()) notes.push_back(text_at(object, "error"));
  return join(notes, "; ");
}

Result<void> list_objects(const Session& session) {
  CARBON_ASSIGN(const Levels levels, parse_dotted(session.arguments.get("OBJECT")));
  if (levels.size() > 2) return bad_request("Name a connection or a schema; `carbon mirror show` has a table");
  std::string path =
      path_of(session, levels.front(), fmt::format("/objects?conflicts={}", session.arguments.has("--conflicts")));
  if (levels.size() == 2) path += "&schema=" + percent_encode(levels.back());
  if (const auto state = session.arguments.find("--state")) path += "&state=" + percent_encode(*state);
  return session.output.table(
      session.client.list(path, "objects"),
      {{"NAME", [](const json::Value& each) { return dotted(each.at("on")); }}, "state", {"NOTE", note_on}});
}

Result<void> show_object(const Session& session) {
  CARBON_ASSIGN(const json::Object on, object_in(session));
  CARBON_ASSIGN(const json::Value object,
                session.client.call("POST", session.client.in_tenant("/mirror/describe"), json::Object{{"on", on}}));
  if (session.output.as_json) return session.output.record(object);
  const json::Value& dependents = object.at("dependents");
  std::vector<std::vector<std::string>> lines{{"name", dotted(on)}, {"state", text_at(object, "state")}};
  const auto add = [&](const char* label, const std::string& value) {
    if (!value.empty() && value != "-" && value != "0") lines.push_back({label, value});
  };
  add("note", note_on(object));
  for (const char* key : {"comment", "description", "owners", "tags"}) add(key, text_at(object, key));
  for (const json::Value& key : object.at("keys").as_array())
    add("key", concat(text_at(key, "kind"), " (", text_at(key, "columns"), ")"));
  if (dependents.at("grants").as_array().empty()) add("grants", text_at(dependents, "grant_count"));
  for (const json::Value& grant : dependents.at("grants").as_array())
    add("grant", concat(text_at(grant, "privilege"), " to ", text_at(grant, "type"), " ", text_at(grant, "name")));
  for (const json::Value& table : dependents.at("tables").as_array()) add("feeds", dotted(table));
  print_columns(lines);
  if (object.at("columns").as_array().empty()) return {};
  print_line("");
  return session.output.table(object.at("columns").as_array(), {"name", "origin_type", "type", "description", "tags"});
}

Result<void> resolve(const std::string& action, const Session& session) {
  CARBON_ASSIGN(const json::Object on, object_in(session));
  if (action == "discard" && !session.arguments.has("--yes")) {
    CARBON_TRY(show_object(session));
    return bad_request("This deletes its labels and, if it is replaced or gone, its grants; add --yes");
  }
  const json::Object body{{"on", on}, {"action", action}, {"all", session.arguments.has("--all")}};
  CARBON_ASSIGN(const json::Value answer,
                session.client.call("POST", session.client.in_tenant("/mirror/resolve"), body));
  return session.output.done(answer, "Objects settled: " + text_at(answer, "resolved"));
}

}  // namespace connection_commands
}  // namespace

std::vector<Noun> connection_nouns() {
  using namespace connection_commands;
  const Parameter name = required("NAME", "The connection's name, which starts the names of its tables");
  const Parameter object = required("OBJECT", "CONNECTION, CONNECTION.SCHEMA or CONNECTION.SCHEMA.TABLE");
  const Parameter yes = toggle("--yes", "Really do it");
  std::vector<Parameter> to_update{
      name,
      {"--password-file", "A file with the password (default, with --user: CARBON_CONNECTION_PASSWORD)"},
      {"--ca-file", "For verify-full, the certificates to trust, in PEM (default: the system's)"}};
  to_update.append_range(flags_of(option_fields()));
  std::vector<Parameter> to_create = to_update;
  to_create.insert_range(to_create.begin() + 1, flags_of(address_fields()));
  std::vector<Parameter> to_schedule{name};
  to_schedule.append_range(flags_of(schedule_fields()));
  return {{"connection",
           "PostgreSQL and MySQL databases that SQL can read in place",
           {client_command("create", "Add one, after signing in to it", to_create, create),
            client_command("list", "List them", {}, list),
            client_command("show", "Show one, with its latest refresh", {name}, show),
            client_command("update", "Change how Carbon signs in", to_update, update),
            client_command("schedule", "Refresh its mirror regularly", to_schedule, schedule),
            client_command("delete", "Delete one", {name, yes}, erase)}},
          {"mirror",
           "What foreign databases were last seen to hold, and what has changed",
           {client_command("refresh", "Look at the origin again",
                           {object, toggle("--names-only", "Leave out columns and keys")}, refresh),
            client_command("list", "List schemas and tables, with their state",
                           {object,
                            {"--state", "Only those in this state"},
                            toggle("--conflicts", "Only those that wait for a person")},
                           list_objects),
            client_command("show", "Show one, and what depends on it", {object}, show_object),
            client_command("accept", "Agree with the origin, and keep labels and grants",
                           {object, toggle("--all", "Everything in it too")}, std::bind_front(resolve, "accept")),
            client_command("discard", "Agree with the origin, and delete what was said of it here", {object, yes},
                           std::bind_front(resolve, "discard"))}}};
}

}  // namespace carbon::cli
