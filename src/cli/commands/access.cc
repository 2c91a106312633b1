#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/objects.h"

namespace carbon::cli {
namespace {
namespace access_commands {

constexpr auto holder_types = std::to_array<const char*>({"principal", "group", "role"});

std::string holder_text(const json::Value& grant) {
  const auto* type =
      std::ranges::find_if(holder_types, [&](const char* key) { return grant.as_object().contains(key); });
  return type == holder_types.end() ? "-" : fmt::format("{} {}", *type, text_at(grant, *type));
}

std::string on_text(const json::Value& named) { return object_text(named.at("on")); }

bool is_suspended(const json::Value& answer, std::string_view key = "suspended") { return answer.at(key).as_bool(); }

std::string suspension_text(const json::Value& named) {
  return fmt::format("Grants on it do not count until `carbon mirror accept {}`: the name now means something else",
                     dotted(named.at("on")));
}

Result<void> create(const Session& session) {
  CARBON_ASSIGN(const json::Object on, find_object(session.client, session.arguments.get("OBJECT")));
  json::Object body{{"privilege", session.arguments.get("PRIVILEGE")}, {"on", on}};
  for (const std::string type : holder_types) {
    if (const auto name = session.arguments.find("--" + type)) body[type] = *name;
  }
  CARBON_ASSIGN(const json::Value grant, session.client.call("POST", session.client.in_tenant("/grants"), body));
  const std::string note = is_suspended(grant) ? ". " + suspension_text(grant) : "";
  return session.output.done(grant, fmt::format("Granted {} on {} to {}, as {}{}", text_at(grant, "privilege"),
                                                on_text(grant), holder_text(grant), text_at(grant, "id"), note));
}

Result<void> list(const Session& session) {
  CARBON_TRY(check_subjects(session));
  CARBON_ASSIGN(const json::Array all, session.client.list(session.client.in_tenant("/grants"), "grants"));
  const auto wanted = [&](const json::Value& grant) {
    return std::ranges::all_of(holder_types, [&](const std::string& type) {
      const auto name = session.arguments.find("--" + type);
      const std::string holder = grant.as_object().contains(type) ? text_at(grant, type) : "";
      return !name || holder == *name || (type == "principal" && holder.substr(holder.find('.') + 1) == *name);
    });
  };
  json::Array grants;
  std::ranges::copy_if(all, std::back_inserter(grants), wanted);
  std::ranges::sort(
      grants, {}, [](const json::Value& g) { return std::tuple(holder_text(g), on_text(g), text_at(g, "privilege")); });
  const auto marked = [](const json::Value& grant) {
    return on_text(grant) + trash_mark(grant) + (is_suspended(grant) ? " (suspended)" : "");
  };
  return session.output.table(grants, {{"TO", holder_text}, "privilege", {"ON", marked}, "id"});
}

Result<void> revoke(const Session& session) {
  const std::string id = session.arguments.get("ID");
  return session.output.done(session.client.call("DELETE", session.client.in_tenant("/grants/" + percent_encode(id))),
                             "Revoked the grant " + id);
}

std::string chain_text(const std::string& principal, const json::Value& chain) {
  std::vector<std::string> steps{principal};
  for (const json::Value& step : chain.at("via").as_array()) {
    steps.push_back(text_at(step, "type") + ' ' + text_at(step, "name"));
  }
  steps.push_back(text_at(chain, "grant/privilege") + " on " + on_text(chain.at("grant")));
  return join(steps, " -> ");
}

Result<void> explain(const Session& session) {
  CARBON_ASSIGN(const json::Object on, find_object(session.client, session.arguments.get("OBJECT")));
  const json::Object body{{"principal", session.arguments.get("PRINCIPAL")}, {"on", on}};
  CARBON_ASSIGN(const json::Value answer,
                session.client.call("POST", session.client.in_tenant("/access/explain"), body));
  if (session.output.as_json) return session.output.record(answer);

  const std::string principal = text_at(answer, "principal");
  print_line(
      fmt::format("{} {} {}", principal, answer.at("visible").as_bool() ? "can see" : "cannot see", on_text(answer)));
  if (answer.at("disabled").as_bool()) print_line("It is disabled, so it can use none of these privileges for now");
  if (is_suspended(answer, "grants_suspended")) print_line(suspension_text(answer));
  if (const json::Value* policies = answer.as_object().if_contains("restricted_by");
      policies != nullptr && *policies != json::Array())
    print_line(concat("It is restricted by ", plain_text(*policies),
                      ", so it can at most read what `carbon policy preview` shows"));
  std::vector<std::vector<std::string>> lines{{}, {"PRIVILEGE", "HELD", "THROUGH"}};
  for (const json::Value& line : answer.at("privileges").as_array()) {
    const json::Array& chains = line.at("chains").as_array();
    lines.push_back({text_at(line, "privilege"), line.at("held").as_bool() ? "yes" : "no"});
    for (const json::Value& chain : chains) {
      if (&chain != chains.begin()) lines.push_back({"", ""});
      lines.back().push_back(chain_text(principal, chain));
    }
  }
  print_columns(lines);
  return {};
}

}  // namespace access_commands
}  // namespace

std::vector<Noun> access_nouns() {
  using namespace access_commands;
  const Parameter object = required("OBJECT", object_help);
  std::vector<Parameter> holders;
  holders.reserve(holder_types.size());
  for (const std::string type : holder_types) holders.push_back({"--" + type, "The " + type + " that holds it"});
  std::vector<Parameter> new_grant{required("PRIVILEGE", "As in TABLE_READ_DATA"), object};
  new_grant.append_range(holders);
  return {{"grant",
           "Who holds which privilege on what",
           {client_command("create", "Grant a privilege to a principal, a group or a role", new_grant, create),
            client_command("list", "List grants", holders, list),
            client_command("revoke", "Revoke a grant", {required("ID", "From `carbon grant list`")}, revoke)}},
          {"access",
           "Why a principal may or may not",
           {client_command("explain", "Show the chain of relations behind each privilege",
                           {required("PRINCIPAL", "Its name or client id"), object}, explain)}}};
}

}  // namespace carbon::cli
