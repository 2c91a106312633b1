#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/objects.h"

namespace carbon::cli {
namespace {
namespace lineage_commands {

std::string name_of(const json::Value& node) {
  if (node.at("kind") == "outside") return concat(text_at(node, "namespace"), " ", text_at(node, "name"));
  return dotted(node) + (node.at("dropped").as_bool() ? " (dropped)" : "");
}

Result<void> trace(std::string_view direction, const Session& session) {
  CARBON_ASSIGN(const std::string id, find_id(session.client, session.arguments.get("TABLE")));
  const auto column = session.arguments.find("--column");
  const bool of_columns = column || session.arguments.has("--columns");
  if (of_columns && session.arguments.has("--snapshot"))
    return bad_request("The lineage of columns is not kept by snapshot");
  std::string path = session.client.in_tenant(
      concat("/tables/", id, of_columns ? "/column-lineage" : "/lineage", "?direction=", direction));
  if (column) path += "&column=" + percent_encode(*column);
  if (const auto depth = session.arguments.find("--depth")) path += "&depth=" + percent_encode(*depth);
  if (const auto snapshot = session.arguments.find("--snapshot")) path += "&snapshot_id=" + percent_encode(*snapshot);
  CARBON_ASSIGN(const json::Value graph, session.client.call("GET", path));
  if (session.output.as_json) return session.output.record(graph);
  if (graph.at("edges").as_array().empty()) return session.output.done(graph, concat("Nothing is known ", direction));
  std::map<std::string, std::string> names;
  for (const json::Value& node : graph.at("nodes").as_array()) names[text_at(node, "id")] = name_of(node);
  const auto end = [&](const char* key) {
    return Column(to_upper(key), [&names, key](const json::Value& edge) { return names[text_at(edge, key)]; });
  };
  CARBON_TRY(session.output.table(
      graph.at("edges").as_array(),
      of_columns ? std::vector<Column>{end("source"), "source_column", end("target"), "target_column", "kind",
                                       "known_by", "time"}
                 : std::vector<Column>{end("source"), end("target"), "known_by", "job", "principal", "time"}));
  if (graph.at("truncated").as_bool()) print_line("There are more edges; lower --depth");
  return {};
}

}  // namespace lineage_commands
}  // namespace

Noun lineage_noun() {
  using namespace lineage_commands;
  const std::vector<Parameter> parameters{table_parameter(),
                                          {"--depth", "How many steps (default 3)"},
                                          {"--snapshot", "Follow only this snapshot's edges"},
                                          toggle("--columns", "From column to column"),
                                          {"--column", "The same, from this one alone"}};
  return {"lineage",
          "Where tables come from, and what is made of them",
          {client_command("upstream", "What it was made from", parameters, std::bind_front(trace, "upstream")),
           client_command("downstream", "What was made from it", parameters, std::bind_front(trace, "downstream"))}};
}

}  // namespace carbon::cli
