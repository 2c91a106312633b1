#include "sql/saved_queries.h"

#include "api/admin/routes.h"
#include "sql/protocol.h"

namespace carbon::api::admin {
namespace {
namespace saved_query_handlers {

json::Object to_json(const sql::SavedQuery& query) {
  return {{"id", query.id.text()},
          {"name", query.name},
          {"statement", query.text},
          {"namespace", json::to_array(query.space)},
          {"updated_at", iso_time(query.updated_ms)}};
}

Result<Uuid> id_in_path(const Call& call) {
  const std::optional<Uuid> id = Uuid::parse(call.request.parameter("id"));
  if (!id || id->is_nil()) return not_found("You have no saved query {}", call.request.parameter("id"));
  return *id;
}

Answer save(Call& call, Uuid id) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"name", "statement", "namespace"}));
  CARBON_ASSIGN(const std::string name, fields.required<std::string>("name"));
  CARBON_ASSIGN(const sql::Query query, sql::parse_query(fields));
  return json_answer(sql::save_query(call.context, {id, name, query.space, query.text}).transform(to_json));
}

Answer create(Call& call) { return save(call, {}); }

Answer replace(Call& call) {
  CARBON_ASSIGN(const Uuid id, id_in_path(call));
  return save(call, id);
}

Answer get(Call& call) {
  CARBON_ASSIGN(const Uuid id, id_in_path(call));
  return json_answer(sql::find_query(call.context, id).transform(to_json));
}

Answer list(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, sql::list_queries(call.context, request));
  return page_answer("queries", page, to_json);
}

Answer erase(Call& call) {
  CARBON_ASSIGN(const Uuid id, id_in_path(call));
  return no_content(sql::delete_query(call.context, id));
}

}  // namespace saved_query_handlers
}  // namespace

void add_saved_query_routes(const RouteGroup& tenant) {
  using namespace saved_query_handlers;
  tenant.add({"POST", "/sql/queries", "query.save", create});
  tenant.add({"GET", "/sql/queries", "query.list", list});
  tenant.add({"GET", "/sql/queries/{id}", "query.get", get});
  tenant.add({"PUT", "/sql/queries/{id}", "query.save", replace});
  tenant.add({"DELETE", "/sql/queries/{id}", "query.delete", erase});
}

}  // namespace carbon::api::admin
