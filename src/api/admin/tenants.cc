#include "admin/tenants.h"

#include "admin/seeding.h"
#include "admin/upstream_settings.h"
#include "api/admin/routes.h"
#include "api/engine_configs.h"
#include "auth/membership.h"
#include "auth/tenant_resolution.h"
#include "base/text.h"

namespace carbon::api::admin {
namespace {
namespace tenant_handlers {

using Strings = std::vector<std::string>;

json::Object to_json(const catalog::TenantPtr& tenant) {
  const tenancy::Coordinates coordinates = tenant->coordinates();
  return {{"id", tenant->id.text()},
          {"name", tenant->name},
          {"env", tenant->env},
          {"prefix", coordinates.prefix()},
          {"warehouse_name", coordinates.warehouse_name()},
          {"key_prefix", coordinates.key_prefix()},
          {"storage", tenant->storage},
          {"engine", tenant->engine},
          {"authorized_paths", json::to_array(tenant->authorized_paths)},
          {"allowed_hosts", json::to_array(tenant->allowed_hosts)},
          {"upstream", catalog::to_json(tenant->upstream)},
          {"created_at", iso_time(tenant->created_ms)}};
}

http::Response settings_response(const catalog::TenantSettings& settings) {
  return http::json_response(catalog::to_json(settings));
}

Result<catalog::View> look(const Call& call) {
  CARBON_ASSIGN(catalog::View view, call.context.view());
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  return view;
}

Answer create(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(
      fields.allow_only({"name", "id", "env", "storage", "engine", "authorized_paths", "allowed_hosts", "upstream"}));
  catalog::NewTenant request;
  CARBON_ASSIGN(request.name, fields.required<std::string>("name"));
  CARBON_ASSIGN(request.env, fields.optional<std::string>("env"));
  CARBON_ASSIGN(request.storage, fields.optional<std::string>("storage"));
  CARBON_ASSIGN(request.engine, fields.optional<std::string>("engine"));
  CARBON_ASSIGN(request.authorized_paths, fields.optional<Strings>("authorized_paths"));
  CARBON_ASSIGN(request.allowed_hosts, fields.value_or<Strings>("allowed_hosts"));
  if (fields.find("upstream") != nullptr) {
    CARBON_ASSIGN(const json::Fields upstream, fields.object("upstream"));
    CARBON_ASSIGN(const identity::KeyringPtr keyring, call.context.keyring());
    CARBON_ASSIGN(request.upstream, catalog::read_upstream(upstream, {}, keyring.get()));
  }
  CARBON_ASSIGN(const auto id, fields.optional<std::string>("id"));
  request.id = id.and_then(TenantId::parse);
  if (id && !request.id) return bad_request("A tenant's id must be a UUID, not \"{}\"", *id);
  return json_answer(catalog::create_tenant(call.context, request).transform(to_json));
}

Answer list(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(auto page, catalog::list_tenants(call.context, request));
  if (call.context.caller().claims.who.external &&
      !catalog::manages_tenants(call.context.platform(), call.context.caller().claims.who)) {
    // A tenant's record has its locations, which an agent is never told.
    for (const catalog::TenantPtr& tenant : std::exchange(page.items, {})) {
      CARBON_ASSIGN(const bool is_agent, call.context.is_agent_in(tenant->id));
      if (!is_agent) page.items.push_back(tenant);
    }
  }
  return page_answer("tenants", page, to_json);
}

Answer me(Call& call) {
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  const identity::Caller& caller = call.context.caller();
  const Result<catalog::TenantPtr> only =
      catalog::only_tenant(call.context.catalog(), call.context.platform(), caller, call.context.blocking());
  if (!failed_with(only, ErrorKind::bad_request)) CARBON_TRY(only);
  return http::json_response(
      json::Object{{"client_id", caller.name},
                   {"manages_tenants", catalog::manages_tenants(call.context.platform(), caller.claims.who)},
                   {"acting_for", json::nullable(caller.acting_for())},
                   {"tenant", json::unless_empty(only ? (*only)->name : "")}});
}

Answer get(Call& call) {
  CARBON_ASSIGN(const catalog::View view, look(call));
  return http::json_response(to_json(view.tenant()));
}

Answer engine_configs(Call& call) {
  CARBON_TRY(look(call));
  EngineTarget target{.warehouse = call.context.tenant().name, .secret = {.variable = "CARBON_CLIENT_SECRET"}};
  CARBON_ASSIGN(target.url, call.base_url());
  CARBON_ASSIGN(const auto client_id, call.query("client_id"));
  target.client_id = client_id.value_or(call.context.caller().name);
  if (printable(target.client_id) != target.client_id) return bad_request("client_id holds a control character");
  return http::json_response(json::Object{{"pyiceberg", pyiceberg_config(target)},
                                          {"spark", spark_config(target)},
                                          {"duckdb", duckdb_config(target)},
                                          {"trino", trino_config(target)}});
}

Answer update(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"authorized_paths", "allowed_hosts", "engine"}));
  catalog::TenantUpdate update;
  CARBON_ASSIGN(update.authorized_paths, fields.optional<Strings>("authorized_paths"));
  CARBON_ASSIGN(update.engine, fields.optional<std::string>("engine"));
  CARBON_ASSIGN(update.allowed_hosts, fields.optional<Strings>("allowed_hosts"));
  if (!update.authorized_paths && !update.allowed_hosts && !update.engine) {
    return bad_request("The request needs authorized_paths, allowed_hosts or engine");
  }
  return json_answer(catalog::update_tenant(call.context, update).transform(to_json));
}

Answer remove(Call& call) { return no_content(catalog::remove_tenant(call.context)); }

Answer reseed(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"dry_run"}));
  CARBON_ASSIGN(const bool dry_run, fields.value_or("dry_run", false));
  CARBON_ASSIGN(const Strings differences, catalog::reseed_tenant(call.context, catalog::DryRun{dry_run}));
  return http::json_response(json::Object{{"differences", json::to_array(differences)}});
}

Answer get_settings(Call& call) {
  CARBON_ASSIGN(const catalog::View view, look(call));
  return settings_response(view.state().settings);
}

Answer update_settings(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"trash_seconds", "replace_locations", "scan_planning"}));
  catalog::SettingsUpdate update;
  CARBON_ASSIGN(update.trash_seconds, fields.optional<std::int64_t>("trash_seconds"));
  CARBON_ASSIGN(update.replace_locations, fields.optional<bool>("replace_locations"));
  CARBON_ASSIGN(const auto planning, fields.optional<std::string>("scan_planning"));
  update.scan_planning = catalog::scan_planning_names.parse(to_lower(planning.value_or("")));
  if (planning && !update.scan_planning)
    return bad_request("scan_planning must be client or server, not \"{}\"", *planning);
  return catalog::update_settings(call.context, update).transform(settings_response);
}

}  // namespace tenant_handlers
}  // namespace

void add_tenant_routes(const RouteGroup& platform, const RouteGroup& tenant) {
  using namespace tenant_handlers;
  platform.add({"POST", "/tenants", "tenant.create", create});
  platform.add({"GET", "/tenants", "tenant.list", list});
  RouteGroup open = platform;
  open.admits_agents = true;
  open.add({"GET", "/me", "caller.get", me});
  tenant.add({"GET", "", "tenant.get", get});
  tenant.add({"PATCH", "", "tenant.update", update});
  tenant.add({"DELETE", "", "tenant.remove", remove});
  tenant.add({"GET", "/engine-configs", "engine-configs.get", engine_configs});
  tenant.add({"POST", "/reseed", "tenant.reseed", reseed});
  tenant.add({"GET", "/settings", "settings.get", get_settings});
  tenant.add({"PATCH", "/settings", "settings.update", update_settings});
}

}  // namespace carbon::api::admin
