#include "tables/census.h"

#include "api/admin/routes.h"
#include "base/text.h"

namespace carbon::api::admin {
namespace {
namespace census_handlers {

json::Object to_json(const catalog::Census& census) {
  json::Array findings;
  for (const auto& [type, object, message] : census.findings) {
    findings.emplace_back(json::Object{{"type", catalog::finding_types[type]},
                                       {"object", json::unless_empty(printable(object))},
                                       {"message", printable(message)}});
  }
  return {{"findings", findings}, {"tables", census.tables}, {"next", cursor_text(census.next)}};
}

Answer of_platform(Call& call) { return json_answer(catalog::take_platform_census(call.context).transform(to_json)); }

Answer of_tenant(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  return json_answer(catalog::take_census(call.context, request).transform(to_json));
}

}  // namespace census_handlers
}  // namespace

void add_census_routes(const RouteGroup& platform, const RouteGroup& tenant) {
  using namespace census_handlers;
  platform.add({"GET", "/census", "census.take", of_platform});
  tenant.add({"GET", "/census", "census.take", of_tenant});
}

}  // namespace carbon::api::admin
