#include <algorithm>

#include "base/encoding.h"
#include "base/text.h"
#include "cli/commands/fields.h"
#include "cli/commands/objects.h"

namespace carbon::cli {
namespace {
namespace policy_commands {

const std::vector<Field>& policy_fields() {
  static const std::vector<Field> fields{
      {"name", "What to call it"},
      {"max_staleness_seconds",
       "How old the data that outside engines get may be, as in 10m (default: always the latest)", Field::Type::number,
       "--max-staleness"}};
  return fields;
}

/// A lone `none` stands for an empty list.
std::optional<std::vector<std::string>> list_in(const Arguments& arguments, const std::string& flag) {
  std::vector<std::string> given = arguments.all(flag);
  if (given.empty()) return std::nullopt;
  if (given.size() == 1 && equal_ignoring_case(given.front(), "none")) given.clear();
  return given;
}

Result<json::Object> body_of(const Arguments& arguments) {
  CARBON_ASSIGN(json::Object body, fields_in(arguments, policy_fields()));
  if (const auto filter = arguments.find("--filter")) {
    const std::string_view text = trim(*filter);
    body["row_filter"] = equal_ignoring_case(text, "none") ? "true" : text;
    if (text.starts_with('{')) {
      CARBON_ASSIGN(body["row_filter"], json::parse(text, Limits().max_json_depth));
    }
  }
  if (const auto masks = list_in(arguments, "--mask")) {
    json::Array& all = body["masks"].emplace_array();
    for (const std::string_view mask : *masks) {
      const std::size_t sign = mask.rfind('=');
      json::Object one{{"action", mask.substr(sign + 1)}};
      if (sign != std::string_view::npos) one["column"] = trim(mask.substr(0, sign));
      all.emplace_back(std::move(one));
    }
  }
  if (const auto roles = list_in(arguments, "--except-role")) body["except_roles"] = json::to_array(*roles);
  return body;
}

std::string masks_text(const json::Value& policy) {
  std::vector<std::string> parts;
  for (const json::Value& mask : policy.at("masks").as_array()) {
    const bool is_gone = mask.at("column").is_null();
    parts.push_back(
        concat(is_gone ? "field " : "", text_at(mask, is_gone ? "field_id" : "column"), "=", text_at(mask, "action")));
  }
  return parts.empty() ? "-" : join(parts, ", ");
}

std::string title_of(const json::Value& policy) { return text_at(policy, policy.at("name").is_null() ? "id" : "name"); }

std::string place_of(const json::Value& policy) {
  const std::string on = object_text(policy.at("on")) + trash_mark(policy) +
                         (policy.at("inherited_from").is_null() ? "" : " (inherited)") +
                         (policy.at("derived_from").is_null() ? "" : " (derived)");
  return policy.at("tag").is_null() ? on : concat("tag ", text_at(policy, "tag"), " in ", on);
}

std::string exempt_text(const json::Value& policy) {
  const std::string roles = text_at(policy, "except_roles");
  return policy.at("except_writers").as_array().empty()
             ? roles
             : concat(roles, "; written by ", text_at(policy, "except_writers"));
}

Column filter_column() {
  return {"ROW FILTER", [](const json::Value& each) { return text_at(each, "row_filter_text"); }};
}

Result<void> show_policies(const Session& session, const json::Array& policies) {
  CARBON_TRY(session.output.table(policies, {{"POLICY", title_of},
                                             {"ON", place_of},
                                             filter_column(),
                                             {"MASKS", masks_text},
                                             {"EXCEPT ROLES", exempt_text},
                                             "max_staleness_seconds"}));
  for (const json::Value& policy : policies) {
    if (!session.output.as_json && !policy.at("misfit").is_null())
      print_line(
          concat(title_of(policy), " cannot be applied, so its readers are refused. ", text_at(policy, "misfit")));
  }
  return {};
}

Result<void> show_one(const Session& session, const Result<json::Value>& policy) {
  if (!policy || session.output.as_json) return session.output.record(policy);
  CARBON_TRY(show_policies(session, json::Array(1, *policy)));
  if (policy->at("except_roles").as_array().empty())
    print_line("No role is exempt, so nobody can alter it or see all of it, not even an admin; see --except-role");
  return {};
}

std::string route_of(const Session& session) {
  return session.client.in_tenant("/policies/" + percent_encode(session.arguments.get("POLICY")));
}

/// The query that narrows a listing to the parameter TABLE, if there is one.
Result<std::string> narrowed(const Session& session) {
  if (!session.arguments.has("TABLE")) return "";
  CARBON_ASSIGN(const std::string id, find_id(session.client, session.arguments.get("TABLE")));
  return "?table=" + id;
}

Result<void> create(const Session& session) {
  CARBON_ASSIGN(json::Object body, body_of(session.arguments));
  const auto object = session.arguments.find("OBJECT");
  if (const auto tag = session.arguments.find("--tag")) body["tag"] = *tag;
  if (!object && !body.contains("tag")) return bad_request("Name a table, or give --tag");
  CARBON_ASSIGN(body["on"], object ? find_object(session.client, *object) : json::Object());
  return show_one(session, session.client.call("POST", session.client.in_tenant("/policies"), body));
}

Result<void> list(const Session& session) {
  CARBON_ASSIGN(const std::string query, narrowed(session));
  CARBON_ASSIGN(const json::Array all, session.client.list(session.client.in_tenant("/policies" + query), "policies"));
  return show_policies(session, all);
}

Result<void> show(const Session& session) { return show_one(session, session.client.call("GET", route_of(session))); }

Result<void> update(const Session& session) {
  CARBON_ASSIGN(const json::Object body, body_of(session.arguments));
  if (body.empty()) return bad_request("Say what to change; see --help");
  return show_one(session, session.client.call("PATCH", route_of(session), body));
}

Result<void> remove(const Session& session) {
  return session.output.done(session.client.call("DELETE", route_of(session)), "Removed the policy");
}

void print_sample(const json::Value& sample) {
  std::vector<std::string> names;
  for (const json::Value& column : sample.at("columns").as_array()) names.push_back(text_at(column, "name"));
  print_line("");
  print_rows(names, sample.at("rows").as_array());
}

Result<void> preview(const Session& session) {
  CARBON_ASSIGN(json::Object body, fields_in(session.arguments, std::array{Field{"limit", "", Field::Type::number}}));
  CARBON_ASSIGN(body["on"], find_object(session.client, session.arguments.get("TABLE")));
  body["principal"] = session.arguments.get("--as");
  CARBON_ASSIGN(const json::Value seen,
                session.client.call("POST", session.client.in_tenant("/policies/preview"), body));
  if (session.output.as_json) return session.output.record(seen);
  const std::string who = text_at(seen, "principal");
  if (seen.at("access") == "denied") print_line(concat(who, " sees nothing. ", text_at(seen, "reason")));
  if (seen.at("access") == "full") print_line(who + " sees everything: no policy restricts it");
  if (seen.at("access") == "restricted") {
    print_line(concat(who, " is restricted by ", text_at(seen, "policies")));
    print_columns({{"Row filter:", text_at(seen, "row_filter_text")}, {"Masks:", masks_text(seen)}});
  }
  if (!seen.at("sample_error").is_null()) return unavailable("No rows can be shown. {}", text_at(seen, "sample_error"));
  if (!seen.at("sample").is_null()) print_sample(seen.at("sample"));
  return {};
}

Result<void> projections(const Session& session) {
  if (session.arguments.has("--drop")) {
    if (!session.arguments.has("TABLE")) return bad_request("Name the table whose projections are to be dropped");
    CARBON_ASSIGN(const std::string path, table_route(session, "/projections"));
    return session.output.done(session.client.call("DELETE", path),
                               "Dropped them; each is built anew when it is next used");
  }
  CARBON_ASSIGN(const std::string query, narrowed(session));
  const auto table = [](const json::Value& each) { return dotted(each); };
  return session.output.table(
      session.client.list(session.client.in_tenant("/projections" + query), "projections"),
      {{"TABLE", table}, filter_column(), {"MASKS", masks_text}, "state", "rows", "bytes", "used_at", "error"});
}

}  // namespace policy_commands
}  // namespace

Noun policy_noun() {
  using namespace policy_commands;
  std::vector<Parameter> rules{
      {"--filter",
       "The rows that readers get, as SQL: \"region = attribute('region')\"; or an Iceberg expression; or none"},
      repeatable(
          "--mask",
          "COLUMN=MASK, or just MASK for a tag's columns; or none. A mask is mask-alphanum, mask-to-fixed-value, "
          "replace-with-null, show-first-4, show-last-4, truncate-to-year, truncate-to-month, sha-256-global or "
          "keyed-hash"),
      repeatable("--except-role", "A role whose members see everything; or none")};
  rules.append_range(flags_of(policy_fields()));
  std::vector<Parameter> to_create{
      {"OBJECT", "A table or a foreign table; with --tag, a namespace (default: the whole tenant)"},
      {"--tag", "Follow the columns that have this tag. In the filter, it stands for each of them"}};
  to_create.append_range(rules);
  const Parameter policy = required("POLICY", "Its name or id");
  rules.insert(rules.begin(), policy);
  const Parameter table{"TABLE", "Only this table's"};
  return {
      "policy",
      "Row filters and column masks",
      {client_command("create", "Restrict all but the exempt roles, from their next request on", to_create, create),
       client_command("list", "List those that you manage", {table}, list),
       client_command("show", "Show one", {policy}, show),
       client_command("update", "Replace what the flags name", rules, update),
       client_command("delete", "Remove one", {policy}, remove),
       client_command("preview", "Show what someone would see",
                      {table_parameter(), required("--as", "The principal"), {"--limit", "How many rows (default 20)"}},
                      preview),
       client_command("projections",
                      "List the copies that restricted readers' own engines get, and how their builds went",
                      {table, toggle("--drop", "Drop the table's, so that they are built anew")}, projections)}};
}

}  // namespace carbon::cli
