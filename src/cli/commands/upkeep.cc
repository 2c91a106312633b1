#include <algorithm>

#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/fields.h"
#include "cli/commands/objects.h"
#include "cli/jobs.h"

namespace carbon::cli {
namespace {
namespace upkeep_commands {

const std::vector<Field>& policy_fields() {
  using enum Field::Type;
  static const std::vector<Field> fields{
      {"enabled", "true to run it on a schedule (default false)", boolean},
      {"auto_compact", "false not to compact soon after writes", boolean},
      {"interval_seconds", "From one run of a table to its next (default 86400)", number},
      {"expire_snapshots", "false to keep all snapshots", boolean},
      {"max_snapshot_age_seconds", "Unless the table or a branch says otherwise (default 432000)", number},
      {"min_snapshots_to_keep", "Likewise, on each branch (default 1)", number},
      {"remove_orphans", "false to keep the files that no snapshot names", boolean},
      {"orphan_age_seconds", "How old those must be; longer than any write takes (default 259200)", number},
      {"compact", "false to leave small files as they are", boolean},
      {"rewrite_manifests", "false to leave small manifests as they are", boolean},
      {"min_input_files", "How many small files in a partition are worth a rewrite (default 5)", number}};
  return fields;
}

std::string size_text(std::int64_t bytes) {
  auto size = static_cast<double>(bytes);
  std::string_view shown = "B";
  for (const std::string_view unit : {"KiB", "MiB", "GiB", "TiB"}) {
    if (size < 1024) break;
    size /= 1024;
    shown = unit;
  }
  return fmt::format("{:.{}f} {}", size, bytes < 1024 ? 0 : 1, shown);
}

std::string amount_text(const json::Value& amount) {
  return fmt::format("{} ({})", text_at(amount, "files"), size_text(amount.at("bytes").as_int64()));
}

Result<std::string> table_path(const Session& session) {
  CARBON_ASSIGN(const json::Value table, find_table(session.client, session.arguments.get("TABLE")));
  if (table.at("kind") != "table") return bad_request("{} is a view, which has no files to keep", dotted(table));
  return session.client.in_tenant("/tables/" + text_at(table, "id"));
}

Result<void> health(const Session& session) {
  CARBON_ASSIGN(const std::string path, table_path(session));
  CARBON_ASSIGN(const json::Value found, session.client.call("GET", path + "/health"));
  if (session.output.as_json) return session.output.record(found);
  const json::Value& small = found.at("small_files");
  const json::Value& deletes = found.at("delete_files");
  const json::Value& reclaimable = found.at("reclaimable");
  std::int64_t faults = 0;
  for (const auto& kind : found.at("faults").as_object()) faults += kind.value().as_int64();
  print_columns({
      {"Data files", amount_text(found.at("data_files"))},
      {"  below " + size_text(small.at("below_bytes").as_int64()), amount_text(small)},
      {"Position delete files", amount_text(deletes.at("position"))},
      {"Equality delete files", amount_text(deletes.at("equality"))},
      {"Deletion vectors", amount_text(deletes.at("vectors"))},
      {"Manifests", amount_text(found.at("manifests"))},
      {"Snapshots", text_at(found, "snapshots/total")},
      {"  past their retention", text_at(found, "snapshots/expired")},
      {"Reclaimable", size_text(reclaimable.at("bytes").as_int64())},
      {"  files of those snapshots", amount_text(reclaimable.at("expired"))},
      {"  orphan files", amount_text(reclaimable.at("orphans"))},
      {"Faults to repair", std::to_string(faults)},
      {"Upkeep", found.at("policy").at("enabled").as_bool() ? "on" : "off"},
  });
  print_line(fmt::format("The policy keeps snapshots for {} s and the last {}, and orphans for {} s",
                         text_at(found, "policy/max_snapshot_age_seconds"),
                         text_at(found, "policy/min_snapshots_to_keep"), text_at(found, "policy/orphan_age_seconds")));
  print_line("");
  for (const json::Value& advice : found.at("advice").as_array()) print_line(plain_text(advice));
  if (found.at("advice").as_array().empty()) print_line("Nothing needs doing");
  return {};
}

Result<void> show_run(const Session& session, const json::Value& run) {
  if (session.output.as_json) return session.output.record(run);
  const Column size("SIZE", [](const json::Value& step) { return size_text(step.at("bytes_removed").as_int64()); });
  CARBON_TRY(session.output.table(run.at("steps").as_array(), {"step", "outcome", "snapshots_expired", "files_removed",
                                                               size, "files_added", "message"}));
  for (const json::Value& step : run.at("steps").as_array()) {
    for (const json::Value& file : step.at("orphans").as_array()) print_line("Orphan: " + plain_text(file));
  }
  if (run.at("dry_run").as_bool()) {
    print_line("That was a dry run. Add --apply to do it");
  } else {
    print_line(fmt::format("Run {} on {}: {}", text_at(run, "id"), dotted(run), text_at(run, "state")));
  }
  return {};
}

std::string run_path(const Session& session, std::string_view id) {
  return session.client.in_tenant("/upkeep/runs/" + percent_encode(id));
}

Result<void> maintain(const Session& session) {
  CARBON_ASSIGN(const std::string path, table_path(session));
  const json::Object body{{"apply", session.arguments.has("--apply")}};
  CARBON_ASSIGN(json::Value run, session.client.call("POST", path + "/maintain", body));
  if (run.at("ended_at").is_null()) {
    CARBON_TRY(await_job(session.client, session.client.in_tenant("/jobs/" + text_at(run, "id"))));
    CARBON_ASSIGN(run, session.client.call("GET", run_path(session, text_at(run, "id"))));
  }
  CARBON_TRY(show_run(session, run));
  return run.at("error").is_null() ? Result<void>() : unprocessable("{}", text_at(run, "error"));
}

std::string fields_text(const json::Value& policy) {
  std::vector<std::string> fields;
  for (const auto& [name, value] : policy.at("policy").as_object())
    fields.push_back(concat(name, "=", plain_text(value)));
  return join(fields, " ");
}

Result<void> set(const Session& session) {
  CARBON_ASSIGN(json::Object body, fields_in(session.arguments, policy_fields()));
  for (std::string name : session.arguments.all("--inherit")) {
    std::ranges::replace(name, '-', '_');
    if (!body.emplace(to_lower(name), nullptr).second) return bad_request("{} is given twice", name);
  }
  if (body.empty()) return bad_request("Say what to set, as with --enabled true; see --help");
  CARBON_ASSIGN(body["on"], find_object(session.client, session.arguments.get("OBJECT")));
  CARBON_ASSIGN(const json::Value policy,
                session.client.call("POST", session.client.in_tenant("/upkeep/policies"), body));
  return session.output.record(session.output.as_json ? policy : policy.at("effective"));
}

Result<json::Array> all_policies(const Session& session) {
  return session.client.list(session.client.in_tenant("/upkeep/policies"), "policies");
}

std::string on_text(const json::Value& policy) { return object_text(policy.at("on")); }

Result<void> unset(const Session& session) {
  CARBON_ASSIGN(const json::Object on, find_object(session.client, session.arguments.get("OBJECT")));
  CARBON_ASSIGN(const json::Array policies, all_policies(session));
  const auto* const found = std::ranges::find_if(policies, [&](const json::Value& policy) {
    return policy.at("on") == on || (on.contains("table") && policy.at("id") == on.at("table"));
  });
  if (found == policies.end()) return not_found("{} has no policy of its own", object_text(on));
  const std::string path = session.client.in_tenant("/upkeep/policies/" + text_at(*found, "id"));
  return session.output.done(session.client.call("DELETE", path), "Removed the policy on " + on_text(*found));
}

Result<void> list_policies(const Session& session) {
  CARBON_ASSIGN(json::Array policies, all_policies(session));
  std::ranges::sort(policies, {}, on_text);
  return session.output.table(policies, {{"ON", on_text}, "effective/enabled", {"SETS", fields_text}});
}

std::string deeds_text(const json::Value& run) {
  std::vector<std::string> deeds;
  for (const json::Value& step : run.at("steps").as_array()) {
    const std::string outcome = text_at(step, "outcome");
    if (outcome == "nothing_to_do" || outcome == "skipped") continue;
    deeds.push_back(
        concat(text_at(step, "step"), ": ", outcome == "done" ? text_at(step, "files_removed") + " files" : outcome));
  }
  return deeds.empty() ? text_at(run, "error") : join(deeds, ", ");
}

Result<void> list_runs(const Session& session) {
  const std::optional<std::int64_t> limit = parse_integer(session.arguments.find("--limit").value_or("50"));
  if (!limit) return bad_request("--limit takes a whole number, not \"{}\"", session.arguments.get("--limit"));
  std::string path = session.client.in_tenant(fmt::format("/upkeep/runs?limit={}", *limit));
  if (const auto typed = session.arguments.find("TABLE")) {
    CARBON_ASSIGN(const json::Value table, find_table(session.client, *typed));
    path += "&table=" + text_at(table, "id");
  }
  CARBON_ASSIGN(const json::Value page, session.client.call("GET", path));
  const Column table("TABLE", [](const json::Value& run) { return dotted(run); });
  return session.output.table(page.at("runs").as_array(),
                              {"id", table, "created_at", "requested_by", "state", {"DID", deeds_text}});
}

Result<void> show(const Session& session) {
  CARBON_ASSIGN(const json::Value run, session.client.call("GET", run_path(session, session.arguments.get("RUN"))));
  CARBON_TRY(show_run(session, run));
  if (!session.output.as_json && !run.at("error").is_null()) print_line(text_at(run, "error"));
  return {};
}

Result<void> cancel(const Session& session) {
  const std::string path = run_path(session, session.arguments.get("RUN"));
  CARBON_TRY(session.client.call("POST", path + "/cancel"));
  return show(session);
}

}  // namespace upkeep_commands
}  // namespace

std::vector<Command> table_upkeep_commands() {
  using namespace upkeep_commands;
  const Parameter table = table_parameter();
  return {client_command("health",
                         "Show its small files, delete files, snapshots, reclaimable bytes and faults, with advice",
                         {table}, health),
          client_command("maintain", "Expire, clean and compact it by its upkeep policy; a dry run without --apply",
                         {table, toggle("--apply", "Go ahead, and wait for the run")}, maintain)};
}

Noun upkeep_noun() {
  using namespace upkeep_commands;
  const Parameter object = required("OBJECT", object_help);
  const Parameter run = required("RUN", "A run's id");
  std::vector<Parameter> changes{object};
  changes.append_range(flags_of(policy_fields()));
  changes.push_back(repeatable("--inherit", "A field to take from above again, as in interval_seconds"));
  return {"upkeep",
          "Policies by which tables keep themselves, and their runs",
          {client_command("set", "Set fields of an object's policy; what lies below it inherits them", changes, set),
           client_command("unset", "Remove an object's policy", {object}, unset),
           client_command("policies", "List the policies", {}, list_policies),
           client_command("runs", "List the runs, newest first",
                          {{"TABLE", "Only this table's"}, {"--limit", "How many (default 50)"}}, list_runs),
           client_command("show", "Show what a run did", {run}, show),
           client_command("cancel", "Stop a run", {run}, cancel)}};
}

}  // namespace carbon::cli
