#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/fields.h"
#include "cli/commands/objects.h"

namespace carbon::cli {
namespace {
namespace fact_commands {

/// `namespace=...`, for the flag or the parameter of that name.
Result<std::string> namespace_query(const Session& session, const std::string& parameter) {
  const std::optional<std::string> typed = session.arguments.find(parameter);
  CARBON_ASSIGN(const Levels space, typed ? parse_dotted(*typed) : Levels());
  return "namespace=" + url_namespace(space);
}

std::string note_on(const json::Value& row) {
  std::vector<std::string> notes;
  for (const auto& [key, words] : {std::pair{"totals/tables_with_upper_bound", "with deleted rows that are counted"},
                                   {"totals/tables_with_missing_totals", "whose writer left totals out"}}) {
    if (const std::string count = text_at(row, key); count != "0") notes.push_back(concat(count, " ", words));
  }
  return join(notes, "; ");
}

Column total_column(const char* title, const char* key) {
  return {title, [key](const json::Value& row) {
            const std::string text = text_at(row, key);
            return text == "-" ? "unknown" : text;
          }};
}

Result<void> totals(const Session& session) {
  CARBON_ASSIGN(const std::string query, namespace_query(session, "NAMESPACE"));
  CARBON_ASSIGN(const json::Value found, session.client.call("GET", session.client.in_tenant("/facts?" + query)));
  if (session.output.as_json) return session.output.record(found);
  json::Array rows = found.at("namespaces").as_array();
  rows.push_back(found);
  const Column name("NAMESPACE", [](const json::Value& row) {
    return row.as_object().contains("namespaces") ? "(all)" : dotted(row);
  });
  return session.output.table(rows, {name,
                                     "totals/tables",
                                     "totals/views",
                                     total_column("ROWS", "totals/rows"),
                                     total_column("FILES", "totals/files"),
                                     total_column("BYTES", "totals/bytes"),
                                     "totals/last_write_at",
                                     {"TABLES WITH A CAVEAT", note_on}});
}

Result<void> show(const Session& session) {
  CARBON_ASSIGN(const json::Value table, find_table(session.client, session.arguments.get("TABLE")));
  return session.output.record(json::Object{{"facts", table.at("facts")}, {"usage", table.at("usage")}});
}

Result<void> columns(const Session& session) {
  CARBON_ASSIGN(const std::string path, table_route(session, "/columns"));
  CARBON_ASSIGN(const json::Value found, session.client.call("GET", path));
  const Column meaning("DESCRIPTION", [](const json::Value& column) {
    return text_at(column, column.at("description").is_null() ? "comment" : "description");
  });
  return session.output.table(found.at("columns").as_array(),
                              {"field_id", "name", "type", "required", "tags", meaning});
}

Result<void> schemas(const Session& session) {
  CARBON_ASSIGN(const std::string path, table_route(session, "/schemas"));
  CARBON_ASSIGN(const json::Value found, session.client.call("GET", path));
  if (session.output.as_json) return session.output.record(found);
  json::Array rows;
  for (const json::Value& schema : found.at("schemas").as_array()) {
    for (json::Value change : schema.at("changes").as_array()) {
      for (const char* key : {"schema_id", "time", "principal"}) change.as_object()[key] = schema.at(key);
      rows.push_back(std::move(change));
    }
  }
  return session.output.table(rows, {"schema_id", "time", "principal", "change", "column", "from", "to"});
}

Result<void> rebuild(const Session& session) {
  const bool dry_run = session.arguments.has("--dry-run");
  json::Array differences;
  std::int64_t tables = 0;
  for (std::string after; after != "-";) {
    CARBON_ASSIGN(const json::Value page,
                  session.client.call("POST", session.client.in_tenant("/facts/rebuild?after=" + after),
                                      json::Object{{"dry_run", dry_run}}));
    for (const json::Value& difference : page.at("differences").as_array()) differences.push_back(difference);
    tables += page.at("tables").as_int64();
    after = text_at(page, "next");
    show_progress(fmt::format("{} tables and views", tables));
  }
  show_progress("");
  if (!differences.empty() && !session.output.as_json) {
    CARBON_TRY(session.output.table(
        differences, {{"TABLE", [](const json::Value& row) { return dotted(row); }}, "fact", "stored", "derived"}));
  }
  return session.output.done(json::Object{{"tables", tables}, {"differences", differences}, {"dry_run", dry_run}},
                             fmt::format("{} tables and views, {} differences{}", tables, differences.size(),
                                         dry_run || differences.empty() ? "" : ", now mended"));
}

const std::vector<Field>& label_fields() {
  using enum Field::Type;
  static const std::vector<Field> fields{
      {"column", "Label this column of the table instead"},
      {"description", "What it holds; empty for none"},
      {"add_tags", "Add a tag", list, "--tag"},
      {"remove_tags", "Take a tag away", list, "--remove-tag"},
      {"add_owners", "Add whom to ask about it; that grants nothing", list, "--owner"},
      {"remove_owners", "Take an owner away", list, "--remove-owner"},
      {"tier", "Claim bronze, silver, gold or none"}};
  return fields;
}

Result<void> label(const Session& session) {
  CARBON_ASSIGN(json::Object body, fields_in(session.arguments, label_fields()));
  if (body.size() == body.count("column"))
    return bad_request("Say what to set, as with --description or --tag; see --help");
  CARBON_ASSIGN(body["on"], find_object(session.client, session.arguments.get("OBJECT")));
  return session.output.record(session.client.call("POST", session.client.in_tenant("/labels"), body));
}

std::string found_name(const json::Value& result) { return dotted(result); }

std::string first_line(const json::Value& result) {
  const std::string text = text_at(result, "description");
  return text.substr(0, std::min(text.find_first_of("\r\n"), text.find(' ', 60)));
}

Result<void> search(const Session& session) {
  CARBON_ASSIGN(std::string query, namespace_query(session, "--namespace"));
  query += "&q=" + percent_encode(join(session.arguments.all("WORDS"), " "));
  for (const std::string key : {"tag", "owner", "tier", "limit"}) {
    for (const std::string& value : session.arguments.all("--" + key))
      query += concat("&", key, "=", percent_encode(value));
  }
  CARBON_ASSIGN(const json::Value found, session.client.call("GET", session.client.in_tenant("/search?" + query)));
  if (session.output.as_json) return session.output.record(found);
  if (found.at("results").as_array().empty()) return session.output.done(found, "Nothing matches");
  const Column tier("TIER", [](const json::Value& result) { return tier_text(result.at("tier")); });
  CARBON_TRY(
      session.output.table(found.at("results").as_array(),
                           {{"NAME", found_name}, "kind", tier, "matched", "tags", {"DESCRIPTION", first_line}}));
  if (found.at("has_more").as_bool()) print_line("There are more; raise --limit, or add a word");
  return {};
}

}  // namespace fact_commands
}  // namespace

std::vector<Noun> fact_nouns() {
  using namespace fact_commands;
  const Parameter table = table_parameter();
  std::vector<Parameter> to_label{
      required("OBJECT", "A namespace, table or view, as in sales.orders, or a table's id")};
  to_label.append_range(flags_of(label_fields()));
  const std::string search_help = "Find tables, views and namespaces by their names, columns, descriptions and tags";
  const std::string label_help = "Set an object's description, tags, owners or tier";
  return {{"search",
           search_help,
           {client_command("", search_help,
                           {{"WORDS", "Each must start a word of the object's", Parameter::Takes::many},
                            repeatable("--tag", "Only with this tag"),
                            repeatable("--owner", "Only with this owner"),
                            {"--tier", "Only those that claim this tier"},
                            {"--namespace", "Only in and below this"},
                            {"--limit", "How many (default 20)"}},
                           search)}},
          {"label", label_help, {client_command("", label_help, to_label, label)}},
          {"facts",
           "What the commits show of tables",
           {client_command("show", "A table's rows, files, bytes, last write and usage", {table}, show),
            client_command("totals", "The sums for each namespace", {{"NAMESPACE", "Only in and below this"}}, totals),
            client_command("columns", "A table's columns, with their descriptions and tags", {table}, columns),
            client_command("schemas", "How a table's schema has changed", {table}, schemas),
            client_command("rebuild", "Derive all facts again, and report and mend any difference",
                           {toggle("--dry-run", "Only report")}, rebuild)}}};
}

}  // namespace carbon::cli
