#include "base/encoding.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/commands/fields.h"
#include "cli/commands/objects.h"
#include "cli/sql/rows.h"
#include "cli/sql/statements.h"

namespace carbon::cli {
namespace {
namespace document_commands {

/// Below the tenant.
Result<std::string> route_of(const Session& session, std::string_view rest, InTrash in_trash = InTrash::no) {
  CARBON_ASSIGN(const std::string id, find_document_id(session.client, session.arguments.get("NAME"), in_trash));
  return concat("/documents/", id, rest);
}

Result<json::Value> ask(const Session& session, std::string_view method, std::string_view rest,
                        const std::optional<json::Object>& body = std::nullopt, InTrash in_trash = InTrash::no) {
  CARBON_ASSIGN(const std::string route, route_of(session, rest, in_trash));
  return session.client.call(method, session.client.in_tenant(route), body);
}

Result<std::int64_t> version_in(const Session& session, const std::string& parameter) {
  const std::string typed = session.arguments.get(parameter);
  if (const std::optional<std::int64_t> number = parse_integer(typed)) return *number;
  return bad_request("A version is a number, not \"{}\"", typed);
}

Result<void> list(const Session& session) {
  const std::string path =
      session.client.in_tenant(fmt::format("/documents?trash={}", session.arguments.has("--trash")));
  CARBON_ASSIGN(const json::Value answer, session.client.call("GET", path));
  return session.output.table(answer.at("documents").as_array(),
                              {"name", "id", "published_version", "latest_version", "updated_by", "updated_at"});
}

Result<void> export_file(const Session& session) {
  const Result<json::Value> file = ask(session, "GET", fmt::format("/file?draft={}", session.arguments.has("--draft")));
  if (!file || session.output.as_json) return session.output.record(file);
  fmt::print("{}", std::string_view(file->at("yaml").as_string()));
  return {};
}

void print_differences(const json::Value& answer) {
  for (const json::Value& each : answer.at("differences").as_array()) {
    print_line(concat(text_at(each, "change"), ": ", each.at("cell").is_null() ? "settings" : text_at(each, "cell")));
    const std::vector<std::string_view> before = split(each.at("before").as_string(), '\n');
    const std::vector<std::string_view> after = split(each.at("after").as_string(), '\n');
    for (const auto& [mark, own, other] : {std::tuple("  - ", before, after), std::tuple("  + ", after, before)}) {
      for (const std::string_view line : own) {
        if (!std::ranges::contains(other, line)) print_line(concat(mark, line));
      }
    }
  }
}

/// All files are checked before any is applied.
Result<void> apply(const Session& session) {
  const Arguments& arguments = session.arguments;
  const std::string path = session.client.in_tenant("/document-files");
  std::vector<json::Object> requests;
  for (const std::string& file : arguments.all("FILE")) {
    CARBON_ASSIGN(const std::string text, read_text_file(file == "-" ? "/dev/stdin" : file));
    requests.push_back(
        {{"yaml", text}, {"file", printable(file)}, {"publish", !arguments.has("--draft")}, {"dry_run", true}});
    CARBON_TRY(session.client.call("POST", path, requests.back()));
  }
  if (requests.empty()) return bad_request("Name a file");
  for (json::Object& request : requests) {
    request["dry_run"] = arguments.has("--dry-run");
    CARBON_ASSIGN(const json::Value applied, session.client.call("POST", path, request));
    const bool is_same = !applied.at("created").as_bool() && applied.at("differences").as_array().empty();
    if (!session.output.as_json && !applied.at("created").as_bool()) print_differences(applied);
    const std::string_view deed = applied.at("created").as_bool() ? "is new" : "has changed";
    CARBON_TRY(session.output.done(applied, concat(text_at(applied, "name"), " ", is_same ? "is the same" : deed,
                                                   arguments.has("--dry-run") ? "; that was a dry run" : "")));
  }
  return {};
}

Result<void> run(const Session& session) {
  json::Object inputs;
  for (const std::string_view typed : session.arguments.all("--input")) {
    const std::size_t equals = typed.find('=');
    if (equals == std::string_view::npos) return bad_request("--input takes NAME=VALUE, not \"{}\"", typed);
    const std::string_view name = typed.substr(0, equals);
    const std::size_t dot = name.find('.');
    json::Value& value = inputs[name.substr(0, dot)];
    if (dot != std::string_view::npos && !value.is_object()) value = json::Object();
    (dot == std::string_view::npos ? value : value.as_object()[name.substr(dot + 1)]) = typed.substr(equals + 1);
  }
  CARBON_ASSIGN(const std::string route,
                route_of(session, concat("/cells/", percent_encode(session.arguments.get("CELL")), "/run")));
  const json::Object request{
      {"inputs", inputs}, {"draft", session.arguments.has("--draft")}, {"write", session.arguments.has("--write")}};
  CARBON_ASSIGN(const json::Value answer, run_statement(session.client, request, route));
  if (session.output.as_json) return session.output.record(answer);
  return print_rows(session.client, answer, RowFormat::table);
}

Result<void> versions(const Session& session) {
  CARBON_ASSIGN(const json::Value answer, ask(session, "GET", "/versions"));
  return session.output.table(answer.at("versions").as_array(), {"version", "time", "author", "published"});
}

Result<void> compare(const Session& session) {
  CARBON_ASSIGN(const std::int64_t from, version_in(session, "FROM"));
  CARBON_ASSIGN(const std::int64_t to, version_in(session, "TO"));
  CARBON_ASSIGN(const json::Value answer, ask(session, "GET", fmt::format("/differences?from={}&to={}", from, to)));
  if (session.output.as_json) return session.output.record(answer);
  print_differences(answer);
  return {};
}

Result<void> take_version(std::string_view route, std::string_view outcome, const Session& session) {
  CARBON_ASSIGN(const std::int64_t version, version_in(session, "VERSION"));
  return session.output.done(ask(session, "POST", route, json::Object{{"version", version}}), outcome);
}

Result<void> rename(const Session& session) {
  return session.output.done(ask(session, "PATCH", "", json::Object{{"name", session.arguments.get("NEW_NAME")}}),
                             "Renamed");
}

Result<void> drop(const Session& session) {
  return session.output.done(ask(session, "DELETE", ""), "It is in the trash");
}

Result<void> undrop(const Session& session) {
  const json::Object body{{"name", json::nullable(session.arguments.find("--as"))}};
  return session.output.done(ask(session, "POST", "/undrop", body, InTrash::yes), "It is back");
}

Result<void> purge(const Session& session) {
  if (!session.arguments.has("--yes")) return bad_request("This deletes all its versions for good; give --yes");
  return session.output.done(ask(session, "POST", "/purge", std::nullopt, InTrash::yes), "It is gone");
}

}  // namespace document_commands

namespace alert_commands {

const std::vector<Field>& fields() {
  static const std::vector<Field> all{
      {"condition", "On its columns, as in \"revenue < 1000\" (default: it has a row)", Field::Type::text, "--when"},
      {"interval_seconds", "How often it is checked, as in 30 or 5m (default: 1m)", Field::Type::number, "--every"},
      {"time_zone", "Of the query, as in Europe/Berlin (default: UTC)"}};
  return all;
}

Result<void> create(const Session& session) {
  CARBON_ASSIGN(json::Object body, fields_in(session.arguments, fields()));
  body.insert({{"name", session.arguments.get("NAME")}, {"statement", session.arguments.get("QUERY")}});
  return session.output.done(session.client.call("POST", session.client.in_tenant("/alerts"), body),
                             "It raises the events alert.started and alert.stopped");
}

Result<void> list(const Session& session) {
  CARBON_ASSIGN(const json::Value answer, session.client.call("GET", session.client.in_tenant("/alerts")));
  return session.output.table(answer.at("alerts").as_array(),
                              {"name", "state", "since", "checked_at", "owner", "error"});
}

Result<void> erase(const Session& session) {
  const std::string path = session.client.in_tenant("/alerts/" + percent_encode(session.arguments.get("NAME")));
  return session.output.done(session.client.call("DELETE", path), "Deleted the alert");
}

}  // namespace alert_commands
}  // namespace

Noun document_noun() {
  namespace own = document_commands;
  const Parameter name = required("NAME", "The document's name or id");
  const Parameter version = required("VERSION", "Its number");
  const Parameter draft = toggle("--draft", "Its latest version, and not the published one");
  return {
      "document",
      "Notebooks and dashboards",
      {client_command("list", "List those that you may read", {toggle("--trash", "Those in the trash")}, own::list),
       client_command("export", "Print one as YAML", {name, draft}, own::export_file),
       client_command("apply", "Save and publish each file as the document that has its name",
                      {{"FILE", "YAML, or - for standard input", Parameter::Takes::many},
                       toggle("--dry-run", "Only show the difference"),
                       toggle("--draft", "Do not publish it")},
                      own::apply),
       client_command("run", "Print a cell's rows",
                      {name, required("CELL", "The cell's name"),
                       repeatable("--input", "NAME=VALUE; for a range of dates NAME.from=DAY and NAME.to=DAY"), draft,
                       toggle("--write", "Run it even if it is no query")},
                      own::run),
       client_command("versions", "List its versions", {name}, own::versions),
       client_command("diff", "Show how two versions differ",
                      {name, required("FROM", "A version"), required("TO", "Another")}, own::compare),
       client_command("publish", "Make a version the one that readers get", {name, version},
                      std::bind_front(own::take_version, "/publish", "Published")),
       client_command("restore", "Save an earlier version as the draft", {name, version},
                      std::bind_front(own::take_version, "/restore", "It is the draft now")),
       client_command("rename", "Give it another name", {name, required("NEW_NAME", "Any text")}, own::rename),
       client_command("drop", "Put it in the trash", {name}, own::drop),
       client_command("undrop", "Bring it back", {name, {"--as", "Under this name"}}, own::undrop),
       client_command("purge", "Take it out of the trash for good", {name, toggle("--yes", "Really")}, own::purge)}};
}

Noun alert_noun() {
  namespace own = alert_commands;
  const Parameter name = required("NAME", "The alert's name");
  std::vector<Parameter> flags{name, required("QUERY", "It runs with your rights")};
  flags.append_range(flags_of(own::fields()));
  return {"alert",
          "Raise an event when a condition on a query starts or stops holding",
          {client_command("create", "Make one", flags, own::create),
           client_command("list", "List them, each with its state", {}, own::list),
           client_command("delete", "Delete one", {name}, own::erase)}};
}

}  // namespace carbon::cli
