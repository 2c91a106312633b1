#include <filesystem>

#include "base/files.h"
#include "base/progress.h"
#include "base/text.h"
#include "cli/commands/objects.h"
#include "cli/sql/rows.h"
#include "cli/sql/statements.h"

namespace carbon::cli {
namespace {
namespace pipeline_commands {

namespace fs = std::filesystem;

/// In order of their paths, without hidden ones.
Result<json::Array> read_folder(const fs::path& folder) {
  std::error_code failure;
  std::set<fs::path> paths;
  if (fs::is_regular_file(folder, failure)) paths.insert(folder);
  for (auto each = paths.empty() ? fs::recursive_directory_iterator(folder, failure)
                                 : fs::recursive_directory_iterator();
       each != fs::end(each); each.increment(failure)) {
    if (each->path().filename().string().starts_with('.')) {
      each.disable_recursion_pending();
    } else if (equal_ignoring_case(each->path().extension().string(), ".sql")) {
      paths.insert(each->path());
    }
  }
  if (failure) return bad_request("Cannot read {}: {}", folder.string(), failure.message());
  if (paths.empty()) return bad_request("There is no .sql file in {}", folder.string());
  json::Array files;
  for (const fs::path& path : paths) {
    CARBON_ASSIGN(const std::string text, read_text_file(path));
    files.emplace_back(json::Object{{"path", path.lexically_normal().string()}, {"text", text}});
  }
  return files;
}

/// The fields that the plan and its statements share.
Result<json::Object> surroundings(const Arguments& arguments) {
  json::Object fields;
  if (const auto space = arguments.find("--namespace")) {
    CARBON_ASSIGN(const Levels levels, parse_dotted(*space));
    fields["namespace"] = json::to_array(levels);
  }
  if (const auto zone = arguments.find("--time-zone")) fields["time_zone"] = *zone;
  return fields;
}

std::string place_of(const json::Value& item) { return concat(text_at(item, "path"), ":", text_at(item, "line")); }

/// Prints it, and fails if it has a mistake.
Result<json::Array> make_plan(const Session& session) {
  CARBON_ASSIGN(json::Object request, surroundings(session.arguments));
  CARBON_ASSIGN(request["files"], read_folder(session.arguments.get("FOLDER")));
  CARBON_ASSIGN(const json::Value plan,
                session.client.call("POST", session.client.in_tenant("/pipeline-plans"), request));
  const json::Array& steps = plan.at("steps").as_array();
  const json::Array& mistakes = plan.at("mistakes").as_array();
  if (session.output.as_json) {
    CARBON_TRY(session.output.record(plan));
  } else if (mistakes.empty()) {
    CARBON_TRY(
        session.output.table(steps, {"action",
                                     "kind",
                                     "name",
                                     {"REFRESH", [](const json::Value& step) { return text_at(step, "method"); }},
                                     "reason"}));
  }
  for (const json::Value& mistake : mistakes) {
    std::string words = text_at(mistake, "message");
    std::ranges::replace(words, '\n', ' ');
    fmt::print(stderr, "{}: {}\n", printable(place_of(mistake)), printable(words));
  }
  if (mistakes.empty()) return steps;
  return bad_request("The files have {} {}, and nothing was changed", mistakes.size(),
                     mistakes.size() == 1 ? "mistake" : "mistakes");
}

Result<void> plan(const Session& session) {
  return make_plan(session).transform([](const json::Array&) {});
}

Result<void> apply(const Session& session) {
  CARBON_ASSIGN(const json::Array steps, make_plan(session));
  CARBON_ASSIGN(json::Object request, surroundings(session.arguments));
  std::size_t taken = 0;
  for (const json::Value& step : steps) {
    if (step.at("statement").is_null()) continue;
    show_progress(concat(text_at(step, "action"), " ", text_at(step, "name")));
    request["statement"] = step.at("statement");
    const Result<json::Value> answer = run_statement(session.client, request);
    show_progress("");
    if (!answer)
      return unprocessable("{}: {}\n{} is as it was. The steps before it stand, and the next apply goes on from here",
                           place_of(step), answer.error().message, text_at(step, "name"));
    ++taken;
  }
  if (!session.output.as_json)
    print_line(taken == 0 ? "Nothing had to change" : fmt::format("Took {} {}", taken, taken == 1 ? "step" : "steps"));
  return {};
}

Result<std::string> view_route(const Session& session, std::string_view rest) {
  CARBON_ASSIGN(const std::string id, find_id(session.client, session.arguments.get("VIEW")));
  return session.client.in_tenant(concat("/materialized-views/", id, rest));
}

std::string name_of(const json::Value& view) {
  return concat(join(json::strings_in(view.at("namespace")), "."), ".", text_at(view, "name"));
}

std::string finding_of(const json::Value& run) {
  if (run.is_null()) return "-";
  return text_at(run, run.at("error").is_null() ? "reason" : "error");
}

Result<void> list(const Session& session) {
  CARBON_ASSIGN(json::Array views,
                session.client.list(session.client.in_tenant("/materialized-views"), "materialized_views"));
  std::ranges::sort(views, {}, name_of);
  return session.output.table(views,
                              {{"NAME", name_of},
                               "state",
                               "lag_seconds",
                               "target_lag_seconds",
                               "method",
                               "run_as",
                               {"LAST RUN", [](const json::Value& view) { return finding_of(view.at("last_run")); }}});
}

Result<void> show(const Session& session) {
  CARBON_ASSIGN(const std::string path, view_route(session, ""));
  CARBON_ASSIGN(json::Value view, session.client.call("GET", path));
  if (session.output.as_json) return session.output.record(view);
  for (json::Value& source : view.at("sources").as_array()) source = name_of(source);
  view.at("last_run") = finding_of(view.at("last_run"));
  return session.output.record(view);
}

Result<void> runs(const Session& session) {
  CARBON_ASSIGN(const std::string path, view_route(session, "/runs"));
  CARBON_ASSIGN(const json::Value answer, session.client.call("GET", path));
  return session.output.table(
      answer.at("runs").as_array(),
      {"started_at", "outcome", "method", "rows_added", "rows_removed", {"REASON", finding_of}});
}

Result<void> refresh(const Session& session) {
  CARBON_ASSIGN(const std::string id, find_id(session.client, session.arguments.get("VIEW")));
  CARBON_ASSIGN(const json::Value answer, run_statement(session.client, {{"full", session.arguments.has("--full")}},
                                                        concat("/materialized-views/", id, "/refresh")));
  return print_rows(session.client, answer, session.output.as_json ? RowFormat::json : RowFormat::table);
}

Result<void> steer(std::string_view route, std::string_view deed, const Session& session) {
  CARBON_ASSIGN(const std::string path, view_route(session, route));
  return session.output.done(session.client.call("POST", path), concat(deed, " ", session.arguments.get("VIEW")));
}

}  // namespace pipeline_commands
}  // namespace

Noun pipeline_noun() {
  namespace own = pipeline_commands;
  const std::vector<Parameter> files{required("FOLDER", "With .sql files, at any depth"),
                                     {"--namespace", "Of what the files name without one"},
                                     {"--time-zone", "In which the views compute times (default: UTC)"}};
  const Parameter view = required("VIEW", "A materialized view, as in gold.revenue");
  return {
      "pipeline",
      "Keep tables equal to their queries",
      {client_command("plan", "Show what a folder's files would make, change and rebuild", files, own::plan),
       client_command("apply", "Make, change and rebuild that", files, own::apply),
       client_command("list", "List the materialized views, each with its state and lag", {}, own::list),
       client_command("show", "Show one", {view}, own::show),
       client_command("runs", "List its last refreshes", {view}, own::runs),
       client_command("refresh", "Refresh it now, after the views that it reads",
                      {view, toggle("--full", "Compute all its rows again")}, own::refresh),
       client_command("pause", "Refresh it only on request", {view}, std::bind_front(own::steer, "/pause", "Paused")),
       client_command("resume", "Keep its target lag again", {view},
                      std::bind_front(own::steer, "/resume", "Resumed"))}};
}

}  // namespace carbon::cli
