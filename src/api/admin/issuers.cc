#include "admin/issuers.h"

#include "api/admin/routes.h"

namespace carbon::api::admin {
namespace {
namespace issuer_handlers {

json::Object shown(const identity::IssuerPtr& issuer) { return to_json(*issuer); }

Result<json::Fields> issuer_fields(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(
      fields.allow_only({"name", "url", "audiences", "algorithms", "jwks_uri", "principal_claim", "service_claim",
                         "service_test", "groups_claim", "tenant_claim", "role_claim", "default_role",
                         "console_client_id", "console_scope", "keys_seconds", "session_seconds", "adopt"}));
  return fields;
}

Answer create(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, issuer_fields(call));
  return json_answer(catalog::create_issuer(call.context, fields).transform(shown));
}

Answer list(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, catalog::list_issuers(call.context, request));
  return page_answer("issuers", page, shown);
}

Answer get(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return json_answer(catalog::get_issuer(call.context, name).transform(shown));
}

Answer update(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  CARBON_ASSIGN(const json::Fields fields, issuer_fields(call));
  if (fields.find("name") != nullptr) return bad_request("An issuer's name cannot be changed");
  if (fields.find("adopt") != nullptr) return bad_request("adopt is only for creating an issuer");
  return json_answer(catalog::update_issuer(call.context, name, fields).transform(shown));
}

Answer erase(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return no_content(catalog::delete_issuer(call.context, name));
}

}  // namespace issuer_handlers
}  // namespace

void add_issuer_routes(const RouteGroup& platform) {
  using namespace issuer_handlers;
  platform.add({"POST", "/issuers", "issuer.create", create});
  platform.add({"GET", "/issuers", "issuer.list", list});
  platform.add({"GET", "/issuers/{name}", "issuer.get", get});
  platform.add({"PATCH", "/issuers/{name}", "issuer.update", update});
  platform.add({"DELETE", "/issuers/{name}", "issuer.delete", erase});
}

}  // namespace carbon::api::admin
