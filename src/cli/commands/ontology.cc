#include <unistd.h>

#include <algorithm>
#include <iostream>

#include "base/encoding.h"
#include "base/files.h"
#include "base/text.h"
#include "cli/commands/objects.h"

namespace carbon::cli {
namespace {
namespace ontology_commands {

Result<void> print_yaml(const Session& session, const Result<json::Value>& answer) {
  if (!answer || session.output.as_json) return session.output.record(answer);
  fmt::print("{}", std::string_view(answer->at("yaml").as_string()));
  return {};
}

Result<void> propose(const Session& session) {
  json::Array from;
  for (const std::string& typed : session.arguments.all("OBJECT")) {
    CARBON_ASSIGN(from.emplace_back(nullptr), find_object(session.client, typed));
  }
  if (from.empty()) from.emplace_back(json::Object());
  return print_yaml(session, session.client.call("POST", session.client.in_tenant("/ontology/propose"),
                                                 json::Object{{"from", from}}));
}

Result<void> export_model(const Session& session) {
  CARBON_ASSIGN(const json::Value model, session.client.call("GET", session.client.in_tenant("/ontology/model")));
  for (const json::Value& fault : model.at("faults").as_array()) fmt::print(stderr, "{}\n", plain_text(fault));
  return print_yaml(session, model);
}

bool is_confirmed() {
  if (::isatty(STDIN_FILENO) != 1) return false;
  fmt::print(stderr, "Apply it? [y/N] ");
  std::string line;
  std::getline(std::cin, line);
  return to_lower(trim(line)).starts_with('y');
}

/// The server's message is one line. Editors and people want a line for each mistake.
Error with_mistakes_printed(const Error& error, std::string_view file) {
  const std::string place = concat(printable(file), ":");
  std::string_view rest = error.message;
  if (!rest.starts_with(place)) return error;
  for (std::size_t end = 0; (end = rest.find(" | " + place)) != std::string_view::npos; rest.remove_prefix(end + 3))
    fmt::print(stderr, "{}\n", rest.substr(0, end));
  fmt::print(stderr, "{}\n", rest);
  return bad_request("Nothing was applied").error();
}

Result<void> apply(const Session& session) {
  const std::string file = session.arguments.get("FILE");
  CARBON_ASSIGN(const std::string text, read_text_file(file == "-" ? "/dev/stdin" : file));
  const std::string path = session.client.in_tenant("/ontology/model");
  json::Object body{{"yaml", text}, {"file", printable(file)}, {"dry_run", true}};
  const auto listed = [&](const Error& error) {
    return session.output.as_json ? error : with_mistakes_printed(error, file);
  };
  CARBON_ASSIGN(const json::Value plan, session.client.call("PUT", path, body).transform_error(listed));
  const json::Array& differences = plan.at("differences").as_array();
  if (!session.output.as_json) {
    for (const json::Value& line : differences) print_line(line.as_string());
    std::fflush(stdout);
  }
  if (session.arguments.has("--dry-run"))
    return session.output.done(plan, differences.empty() ? "There is no difference" : "That was a dry run");
  const bool removes =
      std::ranges::any_of(differences, [](const json::Value& line) { return line.as_string().starts_with('-'); });
  if (removes && !session.arguments.has("--yes") && !is_confirmed())
    return bad_request("Nothing was applied, since the file leaves out parts of the model; give --yes to remove them");
  body["dry_run"] = false;
  body["version"] = plan.at("version");
  return session.output.done(session.client.call("PUT", path, body),
                             differences.empty() ? "There is no difference" : "Applied");
}

std::string names_in(const json::Value& type, std::string_view key) {
  json::Array names;
  for (const json::Value& each : type.at(key).as_array()) names.push_back(each.at("name"));
  return plain_text(names);
}

Result<void> types(const Session& session) {
  const std::string query = "/ontology/types?q=" + percent_encode(join(session.arguments.all("WORD"), " "));
  CARBON_ASSIGN(const json::Value found, session.client.call("GET", session.client.in_tenant(query)));
  return session.output.table(found.at("types").as_array(),
                              {"name",
                               {"PROPERTIES", [](const json::Value& type) { return names_in(type, "properties"); }},
                               {"LINKS", [](const json::Value& type) { return names_in(type, "links"); }},
                               "broken"});
}

Result<void> query(const Session& session) {
  CARBON_ASSIGN(const json::Value request, json::parse(session.arguments.get("REQUEST"), Limits().max_json_depth));
  if (!request.is_object())
    return bad_request(R"(A request is a JSON object, such as {{"objects": {{"type": "order"}}}})");
  const bool aggregates = request.get_object().contains("metrics") || request.get_object().contains("group_by");
  const std::string path = session.client.in_tenant(aggregates ? "/ontology/aggregate" : "/ontology/objects");
  CARBON_ASSIGN(json::Value all, session.client.call("POST", path, request.get_object()));
  json::Array& rows = all.at("rows").as_array();
  while (!all.at("next").is_null()) {
    CARBON_ASSIGN(const json::Value page, session.client.call("POST", path, json::Object{{"cursor", all.at("next")}}));
    for (const json::Value& row : page.at("rows").as_array()) rows.push_back(row);
    all.at("next") = page.at("next");
  }
  if (session.output.as_json) return session.output.record(all);
  print_rows(json::strings_in(all.at("columns")), rows);
  if (all.at("truncated").as_bool()) fmt::print(stderr, "There are more than the limit\n");
  return {};
}

}  // namespace ontology_commands
}  // namespace

Noun ontology_noun() {
  using namespace ontology_commands;
  return {
      "ontology",
      "Types of object and their links, as agents use them",
      {client_command("propose", "Draft a model, as YAML, from tables' keys and columns' names",
                      {{"OBJECT", "A namespace, connection or table (default: all)", Parameter::Takes::many}}, propose),
       client_command(
           "apply", "Show how a YAML file differs from the model, and make it the model",
           {required("FILE", "The whole model, or - for standard input"),
            toggle("--dry-run", "Only show the difference"), toggle("--yes", "Do not ask before removing something")},
           apply),
       client_command("export", "Print the model as YAML, with the names that tables and columns have now", {},
                      export_model),
       client_command("types", "List the types that you may use",
                      {{"WORD", "Only those with one of these words", Parameter::Takes::many}}, types),
       client_command("query", "Find or aggregate objects",
                      {required("REQUEST", "As JSON; with metrics or group_by it aggregates")}, query)}};
}

}  // namespace carbon::cli
