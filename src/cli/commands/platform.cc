#include "base/files.h"
#include "cli/commands/fields.h"

namespace carbon::cli {
namespace {
namespace platform_commands {

constexpr const char* settings_path = "/api/v1/settings";
constexpr const char* template_path = "/api/v1/role-template";

const std::vector<Field>& settings_fields() {
  static const std::vector<Field> fields{
      {"default_env", "The env of a tenant that is made without one"},
      {"default_storage", "Its storage"},
      {"default_engine", "Its engine: duckdb or spark"},
      {"access_event_seconds", "How long access events are kept", Field::Type::number},
      {"paused", "true to delete no file, as after a restore", Field::Type::boolean}};
  return fields;
}

Result<void> show(const char* path, const Session& session) {
  return session.output.record(session.client.call("GET", path));
}

Result<void> update_settings(const Session& session) {
  CARBON_ASSIGN(const json::Object body, fields_in(session.arguments, settings_fields()));
  if (body.empty()) return bad_request("Say what to change; see --help");
  return session.output.record(session.client.call("PATCH", settings_path, body));
}

Result<void> resume(const Session& session) {
  return session.output.done(session.client.call("PATCH", settings_path, json::Object{{"paused", false}}),
                             "Resumed: purges and clean-ups run again");
}

Result<void> set_template(const Session& session) {
  const std::string file = session.arguments.get("FILE");
  CARBON_ASSIGN(const std::string text, read_text_file(file));
  const Result<json::Value> body = json::parse(text, 8);
  if (!body) return bad_request("{}: {}", file, body.error().message);
  if (!body->is_object()) return bad_request("{} must hold a JSON object", file);
  return session.output.record(session.client.call("PUT", template_path, body->get_object()));
}

Result<void> rotate_master_key(const Session& session) {
  const json::Object body{{"end_tokens", session.arguments.has("--end-tokens")}};
  return session.output.done(session.client.call("POST", "/api/v1/master-key/rotate", body),
                             "Rotated the master key. Backups from before now need the old one");
}

}  // namespace platform_commands
}  // namespace

std::vector<Noun> platform_nouns() {
  using namespace platform_commands;
  return {{"settings",
           "What holds for the whole catalog, on every replica",
           {client_command("show", "Show them", {}, std::bind_front(show, settings_path)),
            client_command("update", "Change some", flags_of(settings_fields()), update_settings)}},
          {"template",
           "The roles that each new tenant gets, and the outside services in them",
           {client_command("show", "Show it; with --json, as `set` takes it", {}, std::bind_front(show, template_path)),
            client_command("set", "Replace it; `carbon tenant reseed` applies it to existing tenants",
                           {required("FILE", "JSON with roles, principals and groups")}, set_template)}},
          {"master-key",
           "The key that encrypts stored secrets and signs tokens",
           {client_command("rotate", "Change to the next key, while serving",
                           {toggle("--end-tokens", "Refuse all earlier tokens, as after a leak")}, rotate_master_key)}},
          {"resume", "Let a restored catalog delete files again", {client_command("", "", {}, resume)}}};
}

}  // namespace carbon::cli
