#include "api/admin/routes.h"

#include "base/text.h"

namespace carbon::api::admin {
namespace {

constexpr std::size_t max_body_bytes = 1 * mib;
constexpr std::int64_t default_page_size = 1000;
constexpr std::int64_t max_page_size = 10'000;
constexpr std::int64_t max_wait_seconds = 50;

constexpr const char* openapi =
#include "openapi.json.inc"
    ;

}  // namespace

void add_routes(http::Router& router, const Service& service) {
  const RouteGroup platform{router, service, "/api/v1", RouteGroup::Into::platform, "api", max_body_bytes};
  const RouteGroup tenant{router, service,       "/api/v1/tenants/{tenant}", RouteGroup::Into::tenant_in_path,
                          "api",  max_body_bytes};
  router.add("GET", "/api/v1/openapi.json",
             [](const http::Request&) { return http::json_response(std::string(openapi)); });
  add_tenant_routes(platform, tenant);
  add_subject_routes(platform, tenant);
  add_grant_routes(tenant);
  add_table_routes(tenant);
  add_platform_routes(platform);
  add_storage_routes(platform);
  add_issuer_routes(platform);
  add_census_routes(platform, tenant);
  add_sql_routes(platform, tenant);
  add_saved_query_routes(tenant);
  add_sign_in_routes(router, service);
  add_upkeep_routes(tenant);
  add_audit_routes(platform);
  add_audit_routes(tenant);
  add_event_routes(tenant);
  add_fact_routes(tenant);
  add_quality_routes(tenant);
  add_policy_routes(tenant);
  add_ontology_routes(tenant);
  add_connection_routes(tenant);
  add_cutover_routes({router, service, "/api/v1", RouteGroup::Into::platform, "api"}, tenant);
  add_job_routes(platform);
  add_job_routes(tenant);
  add_lineage_routes(tenant, {router, service, "/api/v1", RouteGroup::Into::tenant_in_query, "api"});
}

Result<std::size_t> limit_in_query(const Call& call) {
  CARBON_ASSIGN(const std::int64_t limit, call.query_number("limit", default_page_size, 1, max_page_size));
  return static_cast<std::size_t>(limit);
}

Result<catalog::PageRequest> page_in_query(const Call& call) {
  catalog::PageRequest page;
  CARBON_ASSIGN(const auto after, call.query("after"));
  CARBON_ASSIGN(page.after, parse_cursor(after.value_or("")));
  CARBON_ASSIGN(page.limit, limit_in_query(call));
  return page;
}

Result<std::chrono::seconds> parse_wait(std::string_view text) {
  const std::string lower = to_lower(text);
  const auto seconds = lower.ends_with('s') ? parse_integer(lower.substr(0, lower.size() - 1)) : std::nullopt;
  if (!seconds || *seconds < 0 || *seconds > max_wait_seconds) {
    return bad_request("wait_timeout must be from 0s to {}s, not \"{}\"", max_wait_seconds, text);
  }
  return std::chrono::seconds(*seconds);
}

Result<catalog::ObjectName> object_in(const json::Fields& fields) {
  CARBON_ASSIGN(const json::Fields on, fields.object("on"));
  CARBON_TRY(on.allow_only({"namespace", "table", "connection"}));
  catalog::ObjectName name;
  CARBON_ASSIGN(name.space, on.value_or<catalog::Path>("namespace"));
  CARBON_ASSIGN(name.table, on.optional<std::string>("table"));
  CARBON_ASSIGN(name.connection, on.optional<std::string>("connection"));
  if (name.connection && (name.space.size() > 1 || (name.table && name.space.empty()))) {
    return bad_request("In a connection, the namespace is one schema, as in [\"public\"]");
  }
  return name;
}

Result<catalog::ObjectName> only_object_in(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"on"}));
  return object_in(fields);
}

Result<ObjectId> table_id_in(std::string_view text) {
  const std::optional<ObjectId> id = tenancy::parse_table_id(text);
  if (!id) return no_such_table("Table does not exist: {}; this route takes an id, which starts with ds_", text);
  return *id;
}

Result<ObjectId> table_in_path(const Call& call) { return table_id_in(call.request.parameter("id")); }

json::Value time_or_null(std::optional<std::int64_t> time_ms) { return json::nullable(time_ms.transform(iso_time)); }

}  // namespace carbon::api::admin
