#include "api/admin/routes.h"
#include "connections/tables.h"
#include "mirror/store.h"
#include "search/search.h"
#include "tables/labels.h"
#include "tables/rebuild_facts.h"
#include "tables/schema_history.h"
#include "tables/totals.h"

namespace carbon::api::admin {
namespace {
namespace fact_handlers {

Result<catalog::Path> namespace_in_query(const Call& call) {
  CARBON_ASSIGN(const auto space, call.query("namespace"));
  return split_namespace(space.value_or(""));
}

Answer totals(Call& call) {
  CARBON_ASSIGN(const catalog::Path space, namespace_in_query(call));
  return json_answer(catalog::totals_of(call.context, space));
}

Answer rebuild(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"dry_run"}));
  CARBON_ASSIGN(const bool dry_run, fields.value_or("dry_run", false));
  CARBON_ASSIGN(const catalog::Rebuilt rebuilt, catalog::rebuild(call.context, request, !dry_run));
  return http::json_response(json::Object{
      {"tables", rebuilt.tables}, {"differences", rebuilt.differences}, {"next", cursor_text(rebuilt.next)}});
}

Answer columns(Call& call) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_ASSIGN(const json::Array found, catalog::describe_columns(call.context, table));
  return http::json_response(json::Object{{"columns", found}});
}

Answer schemas(Call& call) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_ASSIGN(const json::Array history, catalog::schema_history(call.context, table));
  return http::json_response(json::Object{{"schemas", history}});
}

Answer label(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(const catalog::ObjectName on, object_in(fields));
  const auto needed = on.table ? access::Privilege::table_write_properties : access::Privilege::namespace_create;
  CARBON_TRY(connections::enroll(call.context, on, needed));
  return json_answer(
      catalog::edit_labels(call.context, on, fields, mirror::outlines_in(call.context.catalog().database)));
}

Answer search(Call& call) {
  CARBON_ASSIGN(const http::Form form, http::Form::parse(call.request.query));
  CARBON_ASSIGN(const std::int64_t limit, call.query_number("limit", 20, 1, 1000));
  search::SearchRequest request{.text = std::string(form.get("q").value_or("")),
                                .limit = static_cast<std::size_t>(limit)};
  CARBON_ASSIGN(request.space, namespace_in_query(call));
  for (const auto& [key, value] : form.fields()) {
    if (key == "tag" || key == "owner" || key == "tier") request.filters.emplace_back(key, value);
  }
  return json_answer(search::search(call.context, call.service.indexes, request));
}

}  // namespace fact_handlers
}  // namespace

void add_fact_routes(const RouteGroup& tenant) {
  using namespace fact_handlers;
  tenant.add({"GET", "/facts", "facts.read", totals});
  tenant.add({"POST", "/facts/rebuild", "facts.rebuild", rebuild});
  tenant.add({"GET", "/tables/{id}/columns", "table.columns", columns});
  tenant.add({"GET", "/tables/{id}/schemas", "table.schemas", schemas});
  tenant.add({"POST", "/labels", "labels.set", label});
  tenant.add({"GET", "/search", "search", search});
}

}  // namespace carbon::api::admin
