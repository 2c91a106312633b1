#include "base/encoding.h"
#include "base/text.h"
#include "cli/client.h"

namespace carbon::cli {
namespace {

std::string path_of(const Session& session) {
  return "/api/v1/tenants/" + percent_encode(session.arguments.find("NAME").value_or(session.client.tenant()));
}

Result<void> create(const Session& session) {
  const Arguments& arguments = session.arguments;
  json::Object body{{"name", arguments.get("NAME")}};
  for (const std::string field : {"id", "env", "storage", "engine"}) {
    if (const auto value = arguments.find("--" + field)) body[field] = *value;
  }
  if (arguments.has("--authorized-path")) body["authorized_paths"] = json::to_array(arguments.all("--authorized-path"));
  return session.output.record(session.client.call("POST", "/api/v1/tenants", body));
}

Result<void> list(const Session& session) {
  return session.output.table(session.client.list("/api/v1/tenants", "tenants"), {"name", "env", "id", "storage"});
}

Result<void> show(const Session& session) {
  CARBON_ASSIGN(json::Value tenant, session.client.call("GET", path_of(session)));
  CARBON_ASSIGN(tenant.as_object()["settings"], session.client.call("GET", path_of(session) + "/settings"));
  return session.output.record(tenant);
}

Result<json::Object> settings_in(const Arguments& arguments) {
  json::Object settings;
  if (const auto text = arguments.find("--trash-seconds")) {
    if (!parse_integer(*text)) return bad_request("--trash-seconds takes a whole number, not \"{}\"", *text);
    settings["trash_seconds"] = *parse_integer(*text);
  }
  if (const auto text = arguments.find("--replace-locations")) {
    if (!parse_boolean(*text)) return bad_request("--replace-locations takes true or false, not \"{}\"", *text);
    settings["replace_locations"] = *parse_boolean(*text);
  }
  return settings;
}

Result<void> update_paths(const Session& session) {
  CARBON_ASSIGN(const json::Value tenant, session.client.call("GET", path_of(session)));
  std::vector<std::string> paths = session.arguments.all("--add-path");
  for (const json::Value& path : tenant.at("authorized_paths").as_array()) paths.push_back(plain_text(path));
  for (const std::string& path : session.arguments.all("--remove-path")) {
    if (std::erase(paths, without_trailing(path, '/')) == 0) return bad_request("{} is not an authorized path", path);
  }
  CARBON_TRY(session.client.call("PATCH", path_of(session), json::Object{{"authorized_paths", json::to_array(paths)}}));
  return {};
}

Result<void> update(const Session& session) {
  CARBON_ASSIGN(const json::Object settings, settings_in(session.arguments));
  const bool paths = session.arguments.has("--add-path") || session.arguments.has("--remove-path");
  if (settings.empty() && !paths) return bad_request("Say what to change; see --help");
  if (paths) CARBON_TRY(update_paths(session));
  if (!settings.empty()) CARBON_TRY(session.client.call("PATCH", path_of(session) + "/settings", settings));
  return show(session);
}

}  // namespace

Noun tenant_noun() {
  const Parameter name{"NAME", "The tenant (default: as --tenant)"};
  return {
      "tenant",
      "Tenants and their settings",
      {client_command("create", "Create a tenant; harmless to repeat",
                      {required("NAME", "Its name, which starts its principals' client ids"),
                       {"--id", "A UUID (default: random)"},
                       {"--env", "Part of its storage path, fixed for good (default: the server's)"},
                       {"--storage", "Where its tables are kept (default: the server's)"},
                       {"--engine", "duckdb or spark (default: the server's)"},
                       repeatable("--authorized-path", "A path below which its tables may choose locations")},
                      create),
       client_command("list", "List the tenants that you may enter", {}, list),
       client_command("show", "Show a tenant and its settings", {name}, show),
       client_command("update", "Change a tenant's settings or authorized paths",
                      {name,
                       {"--trash-seconds", "How long a dropped table can be brought back"},
                       {"--replace-locations", "true to ignore a location that breaks the rules, false to refuse it"},
                       repeatable("--add-path", "Authorize a path"),
                       repeatable("--remove-path", "Take an authorized path away")},
                      update)}};
}

}  // namespace carbon::cli
