#include "base/text.h"
#include "cli/cutover/steps.h"

namespace carbon::cli {
namespace {

Result<json::Array> unanswered(const Client& client) {
  return client.list(client.in_tenant("/cutover/unanswered"), "commits");
}

Result<void> print_part(std::string_view title, const json::Array& rows, std::vector<Column> columns) {
  print_line(fmt::format("{}: {}", title, rows.size()));
  if (rows.empty()) return {};
  columns.emplace(columns.begin(), "NAME", [](const json::Value& row) { return dotted(row); });
  CARBON_TRY(Output().table(rows, columns));
  print_line("");
  return {};
}

}  // namespace

Result<void> shadow(const Session& session) {
  const Client& client = session.client;
  CARBON_ASSIGN(const json::Value job, run_step(session, "check"));
  if (!job.at("error").is_null()) return unprocessable("{}", text_at(job, "error"));
  const json::Array& moved = job.at("progress").at("moved").as_array();
  CARBON_ASSIGN(const json::Array bypasses, client.list(client.in_tenant("/cutover/bypasses"), "bypasses"));
  CARBON_ASSIGN(const json::Array open, unanswered(client));
  const json::Array& unchecked = job.at("progress").at("problems").as_array();
  if (session.output.as_json) {
    return session.output.record(
        json::Object{{"bypasses", bypasses}, {"moved", moved}, {"unanswered", open}, {"problems", unchecked}});
  }
  CARBON_TRY(print_part("Changes that did not pass Carbon", bypasses, {"change", "seen_at", "snapshot_ids"}));
  CARBON_TRY(print_part("Moved at the upstream since their cutover", moved, {"moved_to"}));
  CARBON_TRY(print_part("Commits that the upstream has not answered", open,
                        {"principal", "sent_at", "snapshot_id", "operation_id"}));
  for (const json::Value& each : unchecked)
    print_line(concat("Problem: ", text_at(each, "name"), ": ", text_at(each, "problem")));
  return {};
}

Result<void> abandon(const Session& session) {
  CARBON_ASSIGN(
      const std::string name,
      parse_dotted(session.arguments.get("TABLE")).transform([](const Levels& levels) { return dotted(levels); }));
  CARBON_ASSIGN(const json::Array open, unanswered(session.client));
  const auto* commit = std::ranges::find_if(
      open, [&](const json::Value& each) { return dotted(each) == name || text_at(each, "table_id") == name; });
  if (commit == open.end()) return not_found("No commit to {} is unanswered", name);
  if (!session.arguments.has("--yes")) {
    return bad_request(
        "If it lands after the cutover, Carbon will lack it. Make sure that it cannot, as by restarting the upstream, "
        "and add --yes");
  }
  CARBON_ASSIGN(const json::Value answer,
                session.client.call("POST", session.client.in_tenant(
                                                concat("/cutover/tables/", text_at(*commit, "table_id"), "/abandon"))));
  return session.output.done(answer, "Commits given up: " + text_at(answer, "abandoned"));
}

}  // namespace carbon::cli
