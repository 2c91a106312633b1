#include "admin/platform.h"

#include "admin/seeding.h"
#include "api/admin/routes.h"

namespace carbon::api::admin {
namespace {
namespace platform_handlers {

Answer shown(const auto& result) {
  return json_answer(result.transform([](const auto& value) { return to_json(value); }));
}

Answer get_settings(Call& call) { return shown(catalog::get_platform_settings(call.context)); }

Answer update_settings(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"default_env", "default_storage", "default_engine", "access_event_seconds", "paused"}));
  return shown(catalog::update_platform_settings(call.context, fields));
}

Answer get_template(Call& call) { return shown(catalog::get_role_template(call.context)); }

Answer set_template(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"roles", "principals", "groups"}));
  CARBON_ASSIGN(const access::RoleTemplate roles, access::parse_role_template(fields));
  return shown(catalog::set_role_template(call.context, roles));
}

Answer rotate_master_key(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"end_tokens"}));
  CARBON_ASSIGN(const bool end_tokens, fields.value_or("end_tokens", false));
  return no_content(catalog::rotate_master_key(call.context, catalog::EndTokens{end_tokens}));
}

}  // namespace platform_handlers
}  // namespace

void add_platform_routes(const RouteGroup& platform) {
  using namespace platform_handlers;
  platform.add({"GET", "/settings", "settings.get", get_settings});
  platform.add({"PATCH", "/settings", "settings.update", update_settings});
  platform.add({"GET", "/role-template", "role-template.get", get_template});
  platform.add({"PUT", "/role-template", "role-template.update", set_template});
  platform.add({"POST", "/master-key/rotate", "master-key.rotate", rotate_master_key});
}

}  // namespace carbon::api::admin
