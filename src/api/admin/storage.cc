#include "admin/profiles.h"
#include "api/admin/routes.h"

namespace carbon::api::admin {
namespace {
namespace storage_handlers {

json::Object shown(const catalog::ProfilePtr& profile) { return to_json(*profile); }

Result<json::Fields> profile_fields(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"name", "type", "bucket", "endpoint", "region", "path_style", "access_key_id",
                                "secret_access_key", "role_arn", "sts_endpoint", "machine_identity", "tenant"}));
  return fields;
}

Answer create(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, profile_fields(call));
  return json_answer(catalog::create_profile(call.context, fields).transform(shown));
}

Answer list(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, catalog::list_profiles(call.context, request));
  return page_answer("storage", page, shown);
}

Answer get(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return json_answer(catalog::get_profile(call.context, name).transform(shown));
}

Answer update(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  CARBON_ASSIGN(const json::Fields fields, profile_fields(call));
  for (const char* fixed : {"name", "type", "bucket"}) {
    if (fields.find(fixed) != nullptr) return bad_request("A storage's {} cannot be changed", fixed);
  }
  return json_answer(catalog::update_profile(call.context, name, fields).transform(shown));
}

Answer erase(Call& call) {
  CARBON_ASSIGN(const std::string name, call.parameter("name"));
  return no_content(catalog::delete_profile(call.context, name));
}

}  // namespace storage_handlers
}  // namespace

void add_storage_routes(const RouteGroup& platform) {
  using namespace storage_handlers;
  platform.add({"POST", "/storage", "storage.create", create});
  platform.add({"GET", "/storage", "storage.list", list});
  platform.add({"GET", "/storage/{name}", "storage.get", get});
  platform.add({"PATCH", "/storage/{name}", "storage.update", update});
  platform.add({"DELETE", "/storage/{name}", "storage.delete", erase});
}

}  // namespace carbon::api::admin
