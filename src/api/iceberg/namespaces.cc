#include "tables/namespaces.h"

#include "api/iceberg/answers.h"
#include "api/iceberg/requests.h"
#include "api/iceberg/routes.h"

namespace carbon::api::iceberg_rest {
namespace {
namespace namespace_handlers {

using catalog::Path;

Answer list(Call& call) {
  CARBON_ASSIGN(const Path parent, parent_in_query(call));
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, catalog::list_namespaces(call.context, parent, request));
  json::Array paths;
  for (const std::string& name : page.items) paths.emplace_back(json::to_array(parent)).as_array().emplace_back(name);
  return listing_answer("namespaces", std::move(paths), page.next());
}

Answer create(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(const Path path, fields.required<Path>("namespace"));
  CARBON_ASSIGN(const Properties properties, fields.value_or<Properties>("properties"));
  return json_answer(catalog::create_namespace(call.context, path, properties));
}

Answer load(Call& call) {
  CARBON_ASSIGN(const Path path, namespace_in_path(call));
  return json_answer(catalog::load_namespace(call.context, path));
}

Answer exists(Call& call) {
  CARBON_ASSIGN(const Path path, namespace_in_path(call));
  CARBON_TRY(catalog::load_namespace(call.context, path));
  return http::empty_response();
}

Answer drop(Call& call) {
  CARBON_ASSIGN(const Path path, namespace_in_path(call));
  return no_content(catalog::drop_namespace(call.context, path));
}

Answer update(Call& call) {
  CARBON_ASSIGN(const Path path, namespace_in_path(call));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(const Properties updates, fields.value_or<Properties>("updates"));
  CARBON_ASSIGN(const auto removals, fields.value_or<std::vector<std::string>>("removals"));
  return json_answer(catalog::update_namespace(call.context, path, updates, removals));
}

/// For the routes whose whole answer is the change's outcome.
Answer outcome_again(Call&, const json::Object& outcome) { return http::json_response(outcome); }

}  // namespace namespace_handlers
}  // namespace

void add_namespace_routes(const RouteGroup& group) {
  using namespace namespace_handlers;
  const std::string one = "/namespaces/{namespace}";
  group.add({"GET", "/namespaces", "namespace.list", list});
  group.add({"POST", "/namespaces", "namespace.create", create, outcome_again});
  group.add({"GET", one, "namespace.load", load}, Route::Mode::quick);
  group.add({"HEAD", one, "namespace.exists", exists}, Route::Mode::quick);
  group.add({"DELETE", one, "namespace.drop", drop, no_content_again});
  group.add({"POST", one + "/properties", "namespace.update", update, outcome_again});
}

}  // namespace carbon::api::iceberg_rest
