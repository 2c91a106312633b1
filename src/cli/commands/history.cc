#include "base/files.h"
#include "base/text.h"
#include "cli/command.h"
#include "cli/commands/objects.h"
#include "cli/jobs.h"

namespace carbon::cli {
namespace {

namespace history_commands {

Result<void> restore(const Session& session) {
  json::Object point;
  for (const auto& [flag, field] : {std::pair{"--snapshot", "snapshot_id"}, {"--ref", "ref"}, {"--time", "time"}}) {
    if (const auto typed = session.arguments.find(flag)) point[field] = *typed;
  }
  if (point.size() != 1)
    return bad_request("Give one of --snapshot, --ref and --time; DESCRIBE HISTORY lists the snapshots");
  CARBON_ASSIGN(const json::Value table, find_table(session.client, session.arguments.get("TABLE")));
  const std::string path = session.client.in_tenant(concat("/tables/", text_at(table, "id"), "/restore"));
  CARBON_ASSIGN(const json::Value restored, session.client.call("POST", path, point));
  std::string sentence = fmt::format("Restored {} to the snapshot {}", dotted(table), text_at(restored, "snapshot_id"));
  if (!restored.at("previous_snapshot_id").is_null())
    sentence += concat("; --snapshot ", text_at(restored, "previous_snapshot_id"), " undoes that");
  return session.output.done(restored, sentence);
}

void print_report(const json::Value& erasure) {
  print_columns({{"Rows that match, deleted ones and old copies included", text_at(erasure, "rows")},
                 {"Data files written anew", text_at(erasure, "files_rewritten")},
                 {"Snapshots expired", text_at(erasure, "snapshots_expired")},
                 {"Files deleted", text_at(erasure, "files_deleted")},
                 {"Projections deleted", text_at(erasure, "projections_deleted")},
                 {"Stored results deleted", text_at(erasure, "results_deleted")},
                 {"Statements without their literals", text_at(erasure, "statements_redacted")}});
  print_line("");
  print_line("Out of its reach:");
  for (const json::Value& each : erasure.at("not_reached").as_array()) {
    const std::string name = text_at(each, "name");
    print_line(concat("  ", text_at(each, "kind"), name.empty() ? "" : " ", name, ": ", text_at(each, "advice")));
  }
  print_line("");
  print_line(erasure.at("dry_run").as_bool()
                 ? "That was a dry run. Add --yes to erase the rows, and with them all of the table's history"
                 : "Erased");
}

Result<void> erase(const Session& session) {
  const std::optional<std::string> typed = session.arguments.find("--where");
  const std::optional<std::string> file = session.arguments.find("--where-file");
  if (typed.has_value() == file.has_value())
    return bad_request("Say which rows to erase, with either --where or --where-file");
  CARBON_ASSIGN(const std::string condition, typed ? *typed : read_text_file(*file == "-" ? "/dev/stdin" : *file));
  CARBON_ASSIGN(const json::Value table, find_table(session.client, session.arguments.get("TABLE")));
  const std::string path = session.client.in_tenant(concat("/tables/", text_at(table, "id"), "/erase"));
  CARBON_ASSIGN(
      json::Value erasure,
      session.client.call("POST", path, json::Object{{"where", condition}, {"apply", session.arguments.has("--yes")}}));
  const std::string id = text_at(erasure, "id");
  CARBON_TRY(await_job(session.client, session.client.in_tenant("/jobs/" + id)));
  CARBON_ASSIGN(erasure, session.client.call("GET", session.client.in_tenant("/erasures/" + id)));
  if (text_at(erasure, "state") != "succeeded")
    return unprocessable("The erasure has not been completed: {}", text_at(erasure, "error"));
  if (session.output.as_json) return session.output.record(erasure);
  print_report(erasure);
  return {};
}

}  // namespace history_commands

}  // namespace

std::vector<Command> table_history_commands() {
  const Parameter table = table_parameter();
  return {
      client_command("restore", "Make an earlier snapshot its current one, with the columns that it had",
                     {table,
                      {"--snapshot", "The snapshot's id"},
                      {"--ref", "A branch or a tag"},
                      {"--time", "What was current then, as in 2030-01-31T12:00:00Z"}},
                     history_commands::restore),
      client_command(
          "erase", "Remove rows from all that Carbon keeps, and expire the table's history; a dry run without --yes",
          {table,
           {"--where", "Which rows, as in \"email = 'a@example.com'\""},
           {"--where-file", "The same from a file, or - for standard input, which keeps it out of the shell's history"},
           toggle("--yes", "Go ahead")},
          history_commands::erase)};
}

}  // namespace carbon::cli
