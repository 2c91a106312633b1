#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/objects.h"

namespace carbon::cli {
namespace {
namespace audit_commands {

/// All of the log at `route` that the flags ask for.
Result<json::Array> read(const Session& session, const std::string& route, std::string_view key) {
  const Arguments& arguments = session.arguments;
  const Client& client = session.client;
  const std::optional<std::string> table = arguments.find("--table");
  const std::string asked = table ? concat(route, "?object=", percent_encode(*table)) : route;
  const std::string path = arguments.has("--platform") ? "/api/v1" + asked : client.in_tenant(asked);
  CARBON_ASSIGN(const json::Array all, client.list(path, key, arguments.find("--after").value_or("")));
  const auto principal = arguments.find("--principal");
  json::Array kept;
  std::ranges::copy_if(all, std::back_inserter(kept), [&](const json::Value& item) {
    const std::string who = text_at(item, "principal");
    return (!principal || who == *principal || who.substr(who.find('.') + 1) == *principal) &&
           (!arguments.has("--denied") || text_at(item, "outcome") == "denied");
  });
  if (all.empty() && table && table->contains('.')) CARBON_TRY(find_table(client, *table));
  // The audit outlives a principal, so a name that nobody has now is an error only if it found nothing.
  if (kept.empty() && !arguments.has("--platform")) CARBON_TRY(check_subjects(session));
  if (const auto last = arguments.find("--last")) {
    const std::int64_t count = parse_integer(*last).value_or(0);
    if (count < 1) return bad_request("--last takes a number above 0, not \"{}\"", *last);
    kept.erase(kept.begin(), kept.end() - std::min(count, std::ssize(kept)));
  }
  return kept;
}

std::string object_of(const json::Value& entry) {
  const json::Value& detail = entry.at("detail");
  if (detail.as_object().contains("privilege"))
    return text_at(detail, "privilege") + " on " + object_text(detail.at("on"));
  if (detail.as_object().contains("on")) return object_text(detail.at("on"));
  std::string name = dotted(detail);
  if (!name.empty()) return name;
  return text_at(entry, detail.as_object().contains("document") ? "detail/document" : "object_id");
}

Result<void> ledger(const Session& session) {
  return session.output.table(read(session, "/ledger", "entries"),
                              {"seq", "time", "principal", "type", {"OBJECT", object_of}, "snapshot_id"});
}

Result<void> access(const Session& session) {
  const Column object("OBJECT", [](const json::Value& event) {
    return text_at(event, event.as_object().contains("object_name") ? "object_name" : "object_id");
  });
  return session.output.table(read(session, "/access-events", "events"),
                              {"seq", "time", "principal", "action", object, "outcome", "count", "missing_privilege",
                               "reason", "policies", "columns"});
}

}  // namespace audit_commands
}  // namespace

Noun audit_noun() {
  using namespace audit_commands;
  const std::vector<Parameter> filters{{"--after", "Only those with a higher SEQ"},
                                       {"--last", "Only this many of the newest"},
                                       {"--table", "Only about this table, by its id or any name that it has had"},
                                       {"--principal", "Only by this principal"},
                                       toggle("--platform", "Those about operators and the list of tenants")};
  std::vector<Parameter> event_filters = filters;
  event_filters.push_back(toggle("--denied", "Only refusals"));
  return {"audit",
          "Who did what",
          {client_command("ledger", "List every change, in order", filters, ledger),
           client_command("access", "List reads, refusals, tokens and storage keys", event_filters, access)}};
}

}  // namespace carbon::cli
