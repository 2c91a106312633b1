#include "cli/commands/objects.h"

#include "base/encoding.h"
#include "base/text.h"
#include "tenancy/coordinates.h"

namespace carbon::cli {
namespace {

json::Object on_table(Levels levels) {
  const std::string leaf = levels.back();
  levels.pop_back();
  return {{"namespace", json::to_array(levels)}, {"table", leaf}};
}

json::Object on_namespace(const Levels& levels) { return {{"namespace", json::to_array(levels)}}; }

Result<bool> exists(const Result<json::Value>& answer) {
  if (!answer && !failed_with(answer, ErrorKind::not_found)) return Failure(answer.error());
  return answer.has_value();
}

Result<bool> is_in_connection(const Client& client, const Levels& levels) {
  return exists(client.call("GET", client.in_tenant("/connections/" + percent_encode(levels.front()))));
}

}  // namespace

Result<json::Object> on_foreign(const Levels& levels) {
  if (levels.size() > 3)
    return bad_request("A foreign table is named as CONNECTION.SCHEMA.TABLE, not {}", dotted(levels));
  json::Object on{{"connection", levels.front()}};
  if (levels.size() > 1) on["namespace"] = json::to_array(std::span(levels).subspan(1, 1));
  if (levels.size() > 2) on["table"] = levels.back();
  return on;
}

Result<json::Object> find_object(const Client& client, std::string_view typed) {
  if (typed == "tenant:") return json::Object();
  if (constexpr std::string_view mark = "source:"; typed.starts_with(mark))
    return json::Object{{"source", typed.substr(mark.size())}};
  if (constexpr std::string_view mark = "document:"; typed.starts_with(mark)) {
    CARBON_ASSIGN(const std::string id, find_document_id(client, typed.substr(mark.size())));
    return json::Object{{"document", id}};
  }
  if (constexpr std::string_view mark = "table:"; typed.starts_with(mark)) {
    return parse_dotted(typed.substr(mark.size())).transform(on_table);
  }
  if (constexpr std::string_view mark = "namespace:"; typed.starts_with(mark)) {
    return parse_dotted(typed.substr(mark.size())).transform(on_namespace);
  }
  CARBON_ASSIGN(const Levels levels, parse_dotted(typed));
  if (tenancy::parse_table_id(levels.back())) return on_table(levels);
  CARBON_ASSIGN(const bool is_foreign, is_in_connection(client, levels));
  if (is_foreign) return on_foreign(levels);
  if (levels.size() == 1) return on_namespace(levels);
  CARBON_ASSIGN(const bool is_namespace,
                exists(client.call("GET", client.in_iceberg("/namespaces/" + url_namespace(levels)))));
  if (!is_namespace) return on_table(levels);
  CARBON_ASSIGN(const bool is_table, exists(find_table(client, typed)));
  if (is_table) return bad_request("{0} is both a namespace and a table: write namespace:{0} or table:{0}", typed);
  return on_namespace(levels);
}

std::string object_text(const json::Value& on) {
  if (on.as_object().empty()) return "the tenant";
  if (on.as_object().contains("document")) return "document " + text_at(on, "document");
  if (on.as_object().contains("source")) return "source " + text_at(on, "source");
  if (on.as_object().contains("connection") && on.as_object().size() == 1) return "connection " + dotted(on);
  return (on.as_object().contains("table") ? "table " : "namespace ") + dotted(on);
}

std::string trash_mark(const json::Value& item) { return item.at("in_trash").as_bool() ? " (in the trash)" : ""; }

Result<void> check_subjects(const Session& session) {
  for (const std::string type : {"principal", "group", "role"}) {
    for (const std::string& name : session.arguments.all("--" + type)) {
      const auto found =
          session.client.call("GET", session.client.in_tenant(fmt::format("/{}s/{}", type, percent_encode(name))));
      if (failed_with(found, ErrorKind::not_found)) return Failure(found.error());
    }
  }
  return {};
}

Result<json::Object> table_identifier(std::string_view typed) {
  CARBON_ASSIGN(const Levels levels, parse_dotted(typed));
  if (levels.size() < 2)
    return bad_request("Name a table with its namespace, as in NAMESPACE.TABLE, not just {}", typed);
  return json::Object{{"namespace", json::to_array(std::span(levels).first(levels.size() - 1))},
                      {"name", levels.back()}};
}

Result<json::Value> find_table(const Client& client, std::string_view typed, InTrash in_trash) {
  CARBON_ASSIGN(Levels space, parse_dotted(typed));
  const std::string leaf = space.back();
  if (tenancy::parse_table_id(leaf)) return client.call("GET", client.in_tenant("/tables/" + leaf));
  CARBON_TRY(table_identifier(typed));
  space.pop_back();
  const std::string query = fmt::format("/tables?namespace={}&name={}&trash={}", url_namespace(space),
                                        percent_encode(leaf), in_trash == InTrash::yes);
  CARBON_ASSIGN(const json::Array below, client.list(client.in_tenant(query), "tables"));
  std::vector<std::string> ids;
  for (const json::Value& table : below) {
    if (table.at("namespace").as_array().size() == space.size()) ids.push_back(text_at(table, "id"));
  }
  if (ids.empty()) {
    return not_found("There is no table or view {}{}", typed, in_trash == InTrash::yes ? " in the trash" : "");
  }
  if (ids.size() > 1) {
    return bad_request("{} was dropped more than once; pick one of {} (see `carbon table list --trash`)", typed,
                       join(ids, ", "));
  }
  return find_table(client, ids.front());
}

Result<std::string> find_id(const Client& client, std::string_view typed) {
  CARBON_ASSIGN(const Levels levels, parse_dotted(typed));
  if (tenancy::parse_table_id(levels.back())) return levels.back();
  CARBON_ASSIGN(const bool is_foreign, levels.size() == 3 ? is_in_connection(client, levels) : false);
  const auto describe = [&](const json::Object& on) {
    return client.call("POST", client.in_tenant("/mirror/describe"), json::Object{{"on", on}});
  };
  CARBON_ASSIGN(const json::Value table,
                is_foreign ? on_foreign(levels).and_then(describe) : find_table(client, typed));
  return text_at(table, "id");
}

Result<std::string> find_document_id(const Client& client, std::string_view typed, InTrash in_trash) {
  if (tenancy::parse_table_id(typed)) return std::string(typed);
  const std::string path = client.in_tenant(fmt::format("/documents?trash={}", in_trash == InTrash::yes));
  CARBON_ASSIGN(const json::Value answer, client.call("GET", path));
  std::vector<std::string> ids;
  for (const json::Value& each : answer.at("documents").as_array()) {
    if (each.at("name").as_string() == typed) ids.push_back(text_at(each, "id"));
  }
  if (ids.size() > 1) return bad_request("Several in the trash had that name; pick one of {}", join(ids, ", "));
  if (ids.empty())
    return not_found("There is no document {}{}", typed, in_trash == InTrash::yes ? " in the trash" : "");
  return ids.front();
}

Result<std::string> table_route(const Session& session, std::string_view rest) {
  CARBON_ASSIGN(const json::Value table, find_table(session.client, session.arguments.get("TABLE")));
  return session.client.in_tenant(concat("/tables/", text_at(table, "id"), rest));
}

Parameter table_parameter() { return required("TABLE", "A table, as in sales.orders, or its id"); }

}  // namespace carbon::cli
