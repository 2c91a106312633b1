#include <algorithm>
#include <thread>

#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/fields.h"
#include "cli/commands/objects.h"

namespace carbon::cli {
namespace {
namespace quality_commands {

using namespace std::chrono_literals;

const std::vector<Field>& check_fields() {
  using enum Field::Type;
  static const std::vector<Field> fields{
      {"columns", "A column that it is about", list, "--column"},
      {"min", "For range and row_count: the least that is allowed"},
      {"max", "And the most"},
      {"values", "For accepted_values: one that is", list, "--value"},
      {"max_age_seconds", "For freshness: how old the last write may be, as in 6h", number},
      {"predicate", "For sql: what must hold for each row, as in \"paid <= total\""},
      {"tier", "The lowest tier that requires it: bronze (the default), silver, gold or none"},
      {"on_failure", "On a materialized view: block its refresh, set-aside the failing rows, or warn (the default)"},
      {"name", "Its name (default: from its kind and columns)"}};
  return fields;
}

std::string finding_of(const json::Value& verdict) {
  if (verdict.is_null()) return "-";
  return text_at(verdict, "message") + (verdict.at("cause").is_null() ? "" : ". " + text_at(verdict, "cause"));
}

std::string rule_of(const json::Value& check) {
  std::vector<std::string> parts;
  for (const char* key : {"columns", "min", "max", "values", "max_age_seconds", "predicate"}) {
    const std::string text = text_at(check, key);
    if (text != "-") parts.push_back(key == std::string_view("columns") ? text : concat(key, " ", text));
  }
  if (const json::Value& other = check.at("references"); !other.is_null()) {
    parts.push_back(concat("in ", dotted(other), " (", text_at(other, "columns"), ")"));
  }
  return join(parts, "; ");
}

Result<void> show_quality(const Session& session, const json::Value& quality) {
  if (session.output.as_json) return session.output.record(quality);
  const Column finding("FINDING", [](const json::Value& check) {
    return check.at("state") == "pending" ? "-" : finding_of(check.at("verdict"));
  });
  CARBON_TRY(session.output.table(quality.at("checks").as_array(),
                                  {"name", "kind", {"RULE", rule_of}, "tier", "state", finding}));
  const json::Value& tier = quality.at("tier");
  if (tier.is_null()) return {};
  print_line("");
  print_line("Tier: " + tier_text(tier));
  for (const json::Value& gap : tier.at("gaps").as_array()) {
    print_line(concat("  ", gap.at("check").is_null() ? "" : text_at(gap, "check") + ": ", text_at(gap, "message")));
  }
  return {};
}

Result<void> list(const Session& session) {
  CARBON_ASSIGN(const std::string path, table_route(session, "/quality"));
  CARBON_ASSIGN(const json::Value quality, session.client.call("GET", path));
  return show_quality(session, quality);
}

Result<void> run(const Session& session) {
  CARBON_ASSIGN(const std::string path, table_route(session, "/quality"));
  CARBON_ASSIGN(json::Value quality, session.client.call("POST", path + "/run"));
  for (auto pause = 50ms; quality.at("running").as_bool(); pause = std::min<std::chrono::milliseconds>(2 * pause, 1s)) {
    show_progress("The checks are running");
    std::this_thread::sleep_for(pause);
    CARBON_ASSIGN(quality, session.client.call("GET", path));
  }
  show_progress("");
  CARBON_TRY(show_quality(session, quality));
  const json::Array& checks = quality.at("checks").as_array();
  if (checks.empty()) return unprocessable("The table has no checks; add one with `carbon check add`");
  const auto others =
      std::ranges::count_if(checks, [](const json::Value& check) { return check.at("state") != "passed"; });
  return others == 0 ? Result<void>() : unprocessable("{} of {} checks did not pass", others, checks.size());
}

Result<void> add(const Session& session) {
  CARBON_ASSIGN(json::Object body, fields_in(session.arguments, check_fields()));
  body["kind"] = session.arguments.get("KIND");
  if (const auto other = session.arguments.find("--references")) {
    CARBON_ASSIGN(const json::Value parent, find_table(session.client, *other));
    json::Object& named = body["references"].emplace_object();
    named["table"] = parent.at("id");
    if (session.arguments.has("--referenced-column"))
      named["columns"] = json::to_array(session.arguments.all("--referenced-column"));
  }
  CARBON_ASSIGN(const std::string path, table_route(session, "/checks"));
  CARBON_ASSIGN(const json::Value check, session.client.call("POST", path, body));
  return session.output.done(
      check, fmt::format("Added the check {}; it runs now, and after each commit", text_at(check, "name")));
}

Result<void> remove(const Session& session) {
  const std::string name = session.arguments.get("NAME");
  CARBON_ASSIGN(const std::string path, table_route(session, "/checks/" + percent_encode(name)));
  return session.output.done(session.client.call("DELETE", path), "Removed the check " + name);
}

Result<void> verdicts(const Session& session) {
  const std::string limit = percent_encode(session.arguments.find("--limit").value_or("50"));
  CARBON_ASSIGN(const std::string path, table_route(session, "/verdicts?limit=" + limit));
  CARBON_ASSIGN(const json::Value page, session.client.call("GET", path));
  return session.output.table(page.at("verdicts").as_array(),
                              {"time", "snapshot_id", "check", "outcome", "settled_by", {"FINDING", finding_of}});
}

Result<void> show_rules(const Session& session) {
  return session.output.record(session.client.call("GET", session.client.in_tenant("/tiers")));
}

Result<void> require(const Session& session) {
  std::vector<std::string> kinds = session.arguments.all("KIND");
  if (kinds.size() == 1 && equal_ignoring_case(kinds.front(), "none")) kinds.clear();
  const json::Object body{{to_lower(session.arguments.get("TIER")), json::to_array(kinds)}};
  return session.output.record(session.client.call("PATCH", session.client.in_tenant("/tiers"), body));
}

}  // namespace quality_commands
}  // namespace

std::vector<Noun> quality_nouns() {
  using namespace quality_commands;
  const Parameter table = table_parameter();
  const std::string kinds = "not_null, unique, range, accepted_values, references, row_count, freshness or sql";
  std::vector<Parameter> to_add{table, required("KIND", kinds)};
  to_add.append_range(flags_of(check_fields()));
  to_add.push_back({"--references", "For references: the table that has the keys"});
  to_add.push_back(repeatable("--referenced-column", "Its column (default: of the same name)"));
  return {{"check",
           "Checks of a table's quality, and their verdicts",
           {client_command("add", "Add one, which runs with your rights", to_add, add),
            client_command("list", "List a table's, with their verdicts and its tier", {table}, list),
            client_command("run", "Run a table's now; it fails unless all pass", {table}, run),
            client_command("verdicts", "List a table's verdicts, newest first",
                           {table, {"--limit", "How many (default 50)"}}, verdicts),
            client_command("remove", "Remove one", {table, required("NAME", "The check's name")}, remove)}},
          {"tier",
           "What bronze, silver and gold require; `carbon label TABLE --tier` claims one",
           {client_command("rules", "Show the kinds of check that each requires", {}, show_rules),
            client_command("require", "Set the kinds of check that a tier requires, besides those of the tiers below",
                           {required("TIER", "bronze, silver or gold"),
                            {"KIND", kinds + "; none for no rule", Parameter::Takes::many}},
                           require)}}};
}

}  // namespace carbon::cli
