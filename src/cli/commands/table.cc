#include "cli/commands/objects.h"

namespace carbon::cli {
namespace {
namespace table_commands {

Result<json::Value> chosen(const Session& session, InTrash in_trash = InTrash::no) {
  return find_table(session.client, session.arguments.get("TABLE"), in_trash);
}

std::string admin_path(const Session& session, const json::Value& table) {
  return session.client.in_tenant("/tables/" + text_at(table, "id"));
}

/// By id, so that the command acts on the table that it looked up, whatever has the name by then.
json::Object identifier_by_id(const json::Value& table) {
  return {{"namespace", table.at("namespace")}, {"name", table.at("id")}};
}

Result<void> dry_run(const Session& session, const json::Value& table, std::string_view deed) {
  return session.output.done(json::Object{{"dry_run", true}, {"table", table}},
                             fmt::format("Would {}. Add --yes to do it", deed));
}

Result<void> list(const Session& session) {
  const bool trash = session.arguments.has("--trash");
  const auto typed = session.arguments.find("NAMESPACE");
  CARBON_ASSIGN(const Levels space, typed ? parse_dotted(*typed) : Levels());
  const Client& client = session.client;
  if (typed && !trash) CARBON_TRY(client.call("GET", client.in_iceberg("/namespaces/" + url_namespace(space))));
  const std::string query = fmt::format("/tables?namespace={}&trash={}", url_namespace(space), trash);
  CARBON_ASSIGN(json::Array tables, client.list(client.in_tenant(query), "tables"));
  const Column name("NAME", [](const json::Value& table) { return dotted(table); });
  std::ranges::sort(tables, {}, name.cell);
  if (trash) {
    return session.output.table(tables, {name, "kind", "id", "trash/dropped_at", "trash/expires_at", "trash/purge"});
  }
  const Column rows("ROWS", [](const json::Value& table) {
    return (table.at("facts").at("rows_are_upper_bound").as_bool() ? "<= " : "") + text_at(table, "facts/rows");
  });
  const Column tier("TIER", [](const json::Value& table) { return tier_text(table.at("tier")); });
  return session.output.table(tables, {name, "kind", "id", rows, "facts/bytes", "facts/last_commit_at", tier});
}

Result<void> show(const Session& session) { return session.output.record(chosen(session)); }

Result<void> rename(const Session& session) {
  CARBON_ASSIGN(const json::Value table, chosen(session));
  CARBON_ASSIGN(const json::Object to, table_identifier(session.arguments.get("NEW_NAME")));
  const std::string path = session.client.in_iceberg(fmt::format("/{}s/rename", text_at(table, "kind")));
  return session.output.done(
      session.client.call("POST", path, json::Object{{"source", identifier_by_id(table)}, {"destination", to}}),
      fmt::format("Renamed {} to {}", dotted(table), dotted(to)));
}

Result<void> drop(const Session& session) {
  CARBON_ASSIGN(const json::Value table, chosen(session));
  const bool purges = session.arguments.has("--purge");
  if (purges && !session.arguments.has("--yes")) {
    return dry_run(session, table,
                   fmt::format("drop {} and, when it leaves the trash, delete its files at {}", dotted(table),
                               text_at(table, "location")));
  }
  Levels space;
  for (const json::Value& level : table.at("namespace").as_array()) space.push_back(plain_text(level));
  const std::string id = text_at(table, "id");
  const std::string path =
      fmt::format("/namespaces/{}/{}s/{}?purgeRequested={}", url_namespace(space), text_at(table, "kind"), id, purges);
  return session.output.done(
      session.client.call("DELETE", session.client.in_iceberg(path)),
      fmt::format("Moved {} to the trash; `carbon table undrop {}` brings it back", dotted(table), id));
}

Result<void> undrop(const Session& session) {
  CARBON_ASSIGN(const json::Value table, chosen(session, InTrash::yes));
  const auto new_name = session.arguments.find("--to");
  CARBON_ASSIGN(const json::Object body, new_name ? table_identifier(*new_name) : json::Object());
  CARBON_ASSIGN(const json::Value back, session.client.call("POST", admin_path(session, table) + "/undrop", body));
  std::string sentence = "Brought back " + dotted(back);
  if (!back.at("missing_files").as_array().empty()) {
    sentence += ", but its files were deleted, as some engines do on a purge, so reading it will fail. Missing: " +
                text_at(back, "missing_files");
  }
  return session.output.done(back, sentence);
}

Result<void> purge(const Session& session) {
  CARBON_ASSIGN(const json::Value table, chosen(session, InTrash::yes));
  const std::string deed = fmt::format("{} for good, and its files at {}", dotted(table), text_at(table, "location"));
  if (!session.arguments.has("--yes")) return dry_run(session, table, "delete " + deed);
  return session.output.done(session.client.call("POST", admin_path(session, table) + "/purge"), "Deleting " + deed);
}

Result<void> protect(bool is_protected, const Session& session) {
  CARBON_ASSIGN(const json::Value table, chosen(session));
  return session.output.done(
      session.client.call("PATCH", admin_path(session, table), json::Object{{"protected", is_protected}}),
      fmt::format("{} {} be dropped", dotted(table), is_protected ? "cannot" : "can"));
}

}  // namespace table_commands
}  // namespace

Noun table_noun() {
  using namespace table_commands;
  const Parameter table = required("TABLE", "A table or view, as in sales.orders, or its id");
  Noun noun{
      "table",
      "Tables and views",
      {client_command("list", "List those that you can see",
                      {{"NAMESPACE", "Only in and below this namespace"}, toggle("--trash", "List the trash instead")},
                      list),
       client_command("show", "Show one, with its facts", {table}, show),
       client_command("rename", "Rename or move one; no file moves",
                      {table, required("NEW_NAME", "With its namespace")}, rename),
       client_command("drop", "Move one to the trash",
                      {table, toggle("--purge", "Delete its files when it leaves the trash; a dry run without --yes"),
                       toggle("--yes", "Go ahead with --purge")},
                      drop),
       client_command("undrop", "Bring one back from the trash, with its id, grants and history",
                      {table, {"--to", "Another name for it, with its namespace"}}, undrop),
       client_command("purge", "Delete one from the trash now, with its files; a dry run without --yes",
                      {table, toggle("--yes", "Go ahead")}, purge),
       client_command("protect", "Refuse every drop of it", {table}, std::bind_front(protect, true)),
       client_command("unprotect", "Allow dropping it again", {table}, std::bind_front(protect, false))}};
  noun.commands.append_range(table_upkeep_commands());
  noun.commands.append_range(table_history_commands());
  return noun;
}

}  // namespace carbon::cli
