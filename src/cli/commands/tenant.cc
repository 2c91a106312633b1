#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/fields.h"

namespace carbon::cli {
namespace {
namespace tenant_commands {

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

const std::vector<Field>& settings_fields() {
  static const std::vector<Field> fields{
      {"trash_seconds", "How long a dropped table can be brought back", Field::Type::number},
      {"replace_locations", "true to ignore a location that breaks the rules, false to refuse it",
       Field::Type::boolean},
      {"scan_planning", "Where clients are told to plan their scans: client or server"}};
  return fields;
}

/// By the flags `--add-NOUN` and `--remove-NOUN`.
Result<void> edit_list(const Session& session, json::Object& body, std::string_view key, const std::string& noun) {
  if (!session.arguments.has("--add-" + noun) && !session.arguments.has("--remove-" + noun)) return {};
  CARBON_ASSIGN(const json::Value tenant, session.client.call("GET", path_of(session)));
  std::vector<std::string> items = json::strings_in(tenant.at(key));
  items.append_range(session.arguments.all("--add-" + noun));
  for (const std::string& typed : session.arguments.all("--remove-" + noun)) {
    const std::string item = noun == "host" ? to_lower(typed) : std::string(without_trailing(typed, '/'));
    if (std::erase(items, item) == 0) return bad_request("{} is not among the tenant's {}", typed, key);
  }
  body[key] = json::to_array(items);
  return {};
}

Result<void> update(const Session& session) {
  CARBON_ASSIGN(const json::Object settings, fields_in(session.arguments, settings_fields()));
  json::Object record;
  if (const auto engine = session.arguments.find("--engine")) record["engine"] = *engine;
  CARBON_TRY(edit_list(session, record, "authorized_paths", "path"));
  CARBON_TRY(edit_list(session, record, "allowed_hosts", "host"));
  if (settings.empty() && record.empty()) return bad_request("Say what to change; see --help");
  if (!record.empty()) CARBON_TRY(session.client.call("PATCH", path_of(session), record));
  if (!settings.empty()) CARBON_TRY(session.client.call("PATCH", path_of(session) + "/settings", settings));
  return show(session);
}

Result<void> erase(const Session& session) {
  return session.output.done(session.client.call("DELETE", path_of(session)),
                             "Deleted the tenant " + session.arguments.get("NAME"));
}

Result<void> reseed(const Session& session) {
  const Arguments& arguments = session.arguments;
  if (arguments.has("--all") && arguments.has("NAME")) return bad_request("Name a tenant or give --all, not both");
  json::Array tenants{json::Object{{"name", arguments.find("NAME").value_or(session.client.tenant())}}};
  if (arguments.has("--all")) {
    CARBON_TRY(session.client.call("GET", "/api/v1/role-template"));
    CARBON_ASSIGN(tenants, session.client.list("/api/v1/tenants", "tenants"));
  }
  const bool dry_run = arguments.has("--dry-run");
  json::Array rows;
  for (const json::Value& tenant : tenants) {
    const std::string path = fmt::format("/api/v1/tenants/{}/reseed", percent_encode(text_at(tenant, "name")));
    CARBON_ASSIGN(const json::Value answer, session.client.call("POST", path, json::Object{{"dry_run", dry_run}}));
    for (const json::Value& text : answer.at("differences").as_array()) {
      rows.emplace_back(json::Object{{"tenant", tenant.at("name")}, {"difference", text}, {"mended", !dry_run}});
    }
  }
  if (rows.empty()) return session.output.done(rows, "Nothing differs from the template");
  return session.output.table(rows, {"tenant", "difference", "mended"});
}

}  // namespace tenant_commands
}  // namespace

Noun tenant_noun() {
  using namespace tenant_commands;
  const Parameter name{"NAME", "The tenant (default: as --tenant)"};
  std::vector<Parameter> changes{name,
                                 repeatable("--add-path", "Authorize a path"),
                                 repeatable("--remove-path", "Take an authorized path away"),
                                 repeatable("--add-host", "Let Carbon call HOST, HOST:PORT or *.DOMAIN for it"),
                                 repeatable("--remove-host", "Take an allowed host away"),
                                 {"--engine", "What runs its SQL: duckdb or spark"}};
  changes.append_range(flags_of(settings_fields()));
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
       client_command("update", "Change a tenant's settings, engine, authorized paths or allowed hosts", changes,
                      update),
       client_command("reseed", "Make a tenant's roles as the template has them",
                      {name, toggle("--all", "Every tenant"), toggle("--dry-run", "Only show what differs")}, reseed),
       client_command("delete", "Delete a tenant that has no namespace and no table, with its principals",
                      {required("NAME", "The tenant")}, erase)}};
}

}  // namespace carbon::cli
