#include "cli/client.h"
#include "cli/dotted_names.h"

namespace carbon::cli {
namespace {
namespace namespace_commands {

Result<void> create(const Session& session) {
  CARBON_ASSIGN(const Levels levels, parse_dotted(session.arguments.get("NAME")));
  const json::Object body{{"namespace", json::to_array(levels)}};
  return session.output.done(session.client.call("POST", session.client.in_iceberg("/namespaces"), body),
                             "Created the namespace " + dotted(levels));
}

Result<void> add_all_below(const Client& client, const Levels& parent, json::Array& found) {
  CARBON_ASSIGN(const json::Value page,
                client.call("GET", client.in_iceberg("/namespaces?parent=" + url_namespace(parent))));
  for (const json::Value& path : page.at("namespaces").as_array()) {
    found.emplace_back(json::Object{{"namespace", path}});
    Levels child = parent;
    child.push_back(plain_text(path.as_array().back()));
    CARBON_TRY(add_all_below(client, child, found));
  }
  return {};
}

Result<void> list(const Session& session) {
  json::Array found;
  CARBON_TRY(add_all_below(session.client, {}, found));
  return session.output.table(found, {{"NAME", [](const json::Value& row) { return dotted(row); }}});
}

Result<void> drop(const Session& session) {
  CARBON_ASSIGN(const Levels levels, parse_dotted(session.arguments.get("NAME")));
  return session.output.done(
      session.client.call("DELETE", session.client.in_iceberg("/namespaces/" + url_namespace(levels))),
      "Dropped the namespace " + dotted(levels));
}

}  // namespace namespace_commands
}  // namespace

Noun namespace_noun() {
  using namespace namespace_commands;
  const Parameter name = required("NAME", "As in sales.europe");
  return {"namespace",
          "Namespaces",
          {client_command("create", "Create a namespace and its missing parents", {name}, create),
           client_command("list", "List all namespaces that you can see", {}, list),
           client_command("drop", "Drop an empty namespace", {name}, drop)}};
}

}  // namespace carbon::cli
