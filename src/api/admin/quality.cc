#include "api/admin/routes.h"
#include "quality/checks.h"
#include "quality/tiers.h"

namespace carbon::api::admin {
namespace {
namespace quality_handlers {

Answer quality(Call& call) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  return json_answer(quality::quality_of(call.context, table));
}

Answer run(Call& call) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_TRY(quality::request_checks(call.context, table));
  return quality(call);
}

Answer add(Call& call) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  return json_answer(quality::add_check(call.context, table, fields));
}

Answer remove(Call& call) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return no_content(quality::remove_check(call.context, table, name));
}

Answer verdicts(Call& call) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, quality::list_verdicts(call.context, table, request));
  return page_answer("verdicts", page, std::identity());
}

Answer get_tiers(Call& call) { return json_answer(quality::read_tier_rules(call.context)); }

Answer set_tiers(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(quality::set_tier_rules(call.context, fields));
  return get_tiers(call);
}

}  // namespace quality_handlers
}  // namespace

void add_quality_routes(const RouteGroup& tenant) {
  using namespace quality_handlers;
  tenant.add({"GET", "/tables/{id}/quality", "quality.read", quality});
  tenant.add({"POST", "/tables/{id}/quality/run", "quality.run", run});
  tenant.add({"POST", "/tables/{id}/checks", "check.add", add});
  tenant.add({"DELETE", "/tables/{id}/checks/{name}", "check.remove", remove});
  tenant.add({"GET", "/tables/{id}/verdicts", "verdict.list", verdicts});
  tenant.add({"GET", "/tiers", "tiers.get", get_tiers});
  tenant.add({"PATCH", "/tiers", "tiers.update", set_tiers});
}

}  // namespace carbon::api::admin
