#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/fields.h"
#include "cli/dotted_names.h"

namespace carbon::cli {
namespace {
namespace event_commands {

void print_event(const Output& output, const json::Value& event) {
  if (output.as_json) return fmt::print("{}\n", json::serialize(event));
  const json::Value& entry = event.at("data");
  const std::string name = dotted(entry.at("detail"));
  print_line(fmt::format("{}  {}  {}  {}  {}", text_at(entry, "seq"), text_at(event, "time"), text_at(event, "type"),
                         text_at(entry, "principal"), name.empty() ? text_at(event, "subject") : name));
}

Result<void> read_events(const Session& session) {
  const bool follows = session.arguments.has("--follow");
  std::string cursor = "after=" + percent_encode(session.arguments.find("--after").value_or("0"));
  while (true) {
    const std::string path = fmt::format("/events?{}&wait_timeout={}s", cursor, follows ? 30 : 0);
    CARBON_ASSIGN(const json::Value events, session.client.call("GET", session.client.in_tenant(path)));
    for (const json::Value& event : events.as_array()) {
      print_event(session.output, event);
      cursor =
          fmt::format("after={}&after_operation={}", text_at(event, "data/seq"), text_at(event, "data/operation_id"));
    }
    std::fflush(stdout);
    if (events.as_array().empty() && !follows) return {};
  }
}

const std::vector<Field>& webhook_fields() {
  static const std::vector<Field> fields{
      {"types", "Only events whose type starts so, as in table. or check.failed", Field::Type::list, "--type"},
      {"batch_size", "Above 1, each request has an array of up to this many events (default 1)", Field::Type::number}};
  return fields;
}

std::string path_of(const Session& session) {
  return session.client.in_tenant("/webhooks/" + percent_encode(session.arguments.get("NAME")));
}

Result<json::Object> body_of(const Session& session) {
  std::vector<Field> fields = webhook_fields();
  fields.push_back({"after", "", Field::Type::number});
  CARBON_ASSIGN(json::Object body, fields_in(session.arguments, fields));
  if (const auto url = session.arguments.find("URL")) body["url"] = *url;
  return body;
}

Result<void> show(const Session& session, const Result<json::Value>& hook) {
  CARBON_TRY(session.output.record(hook));
  if (!session.output.as_json && hook->as_object().contains("secret")) print_line("The secret is shown only this once");
  return {};
}

Result<void> create(const Session& session) {
  CARBON_ASSIGN(json::Object body, body_of(session));
  body["name"] = session.arguments.get("NAME");
  return show(session, session.client.call("POST", session.client.in_tenant("/webhooks"), body));
}

Result<void> update(const json::Object& fixed, const Session& session) {
  CARBON_ASSIGN(json::Object body, body_of(session));
  body.insert(fixed.begin(), fixed.end());
  if (body.empty()) return bad_request("Say what to change; see --help");
  return show(session, session.client.call("PATCH", path_of(session), body));
}

Result<void> list(const Session& session) {
  return session.output.table(session.client.list(session.client.in_tenant("/webhooks"), "webhooks"),
                              {"name", "url", "paused", "after", "behind", "failures", "error"});
}

Result<void> get(const Session& session) { return show(session, session.client.call("GET", path_of(session))); }

Result<void> erase(const Session& session) {
  return session.output.done(session.client.call("DELETE", path_of(session)),
                             "Deleted the webhook " + session.arguments.get("NAME"));
}

Noun webhook_noun() {
  const Parameter name = required("NAME", "The webhook's name");
  const auto patch = [](std::string verb, std::string help, std::vector<Parameter> parameters,
                        const json::Object& fixed) {
    return client_command(std::move(verb), std::move(help), std::move(parameters), std::bind_front(update, fixed));
  };
  std::vector<Parameter> to_create{name,
                                   required("URL", "Where to post events; an operator must have allowed its host"),
                                   {"--after", "Start after this ledger entry (default: from now on)"}};
  std::vector<Parameter> to_update{name, {"URL", "Where to post events"}};
  to_create.append_range(flags_of(webhook_fields()));
  to_update.append_range(flags_of(webhook_fields()));
  return {"webhook",
          "Receivers to which events are posted",
          {client_command("create", "Add one, and print the secret that signs its requests", to_create, create),
           client_command("list", "List them, with how far behind they are", {}, list),
           client_command("show", "Show one", {name}, get), patch("update", "Change one", to_update, {}),
           patch("pause", "Stop delivering; its position stays", {name}, {{"paused", true}}),
           patch("resume", "Deliver again, at once and with your rights", {name}, {{"paused", false}}),
           patch("replay", "Deliver again from an earlier position",
                 {name, required("--after", "A ledger entry; 0 for all")}, {}),
           patch("rotate", "Give it a new secret", {name}, {{"rotate_secret", true}}),
           client_command("delete", "Delete one", {name}, erase)}};
}

}  // namespace event_commands
}  // namespace

std::vector<Noun> event_nouns() {
  using namespace event_commands;
  const std::string help = "Print the ledger as events; with --json, a CloudEvent on each line";
  return {
      {"events",
       help,
       {client_command("", help, {{"--after", "Start after this ledger entry"}, toggle("--follow", "Wait for more")},
                       read_events)}},
      webhook_noun()};
}

}  // namespace carbon::cli
