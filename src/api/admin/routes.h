#pragma once

#include "admin/subjects.h"
#include "api/route_group.h"
#include "auth/object_name.h"
#include "state/page.h"

/// Carbon's own API. openapi.json describes it, and a test holds the two together.
namespace carbon::api::admin {

void add_routes(http::Router& router, const Service& service);

/// `platform` is the group at `/api/v1`, and `tenant` the one at `/api/v1/tenants/{tenant}`.
void add_tenant_routes(const RouteGroup& platform, const RouteGroup& tenant);
void add_subject_routes(const RouteGroup& platform, const RouteGroup& tenant);
void add_grant_routes(const RouteGroup& tenant);
void add_table_routes(const RouteGroup& tenant);
void add_platform_routes(const RouteGroup& platform);
void add_storage_routes(const RouteGroup& platform);
void add_issuer_routes(const RouteGroup& platform);
void add_census_routes(const RouteGroup& platform, const RouteGroup& tenant);
void add_sql_routes(const RouteGroup& platform, const RouteGroup& tenant);
void add_saved_query_routes(const RouteGroup& tenant);
/// For strangers, so they go through no group.
void add_sign_in_routes(http::Router& router, const Service& service);
void add_upkeep_routes(const RouteGroup& tenant);
void add_job_routes(const RouteGroup& group);
void add_audit_routes(const RouteGroup& group);
void add_event_routes(const RouteGroup& tenant);
void add_fact_routes(const RouteGroup& tenant);
void add_connection_routes(const RouteGroup& tenant);
/// `large` is at `/api/v1` too, and takes bodies up to the server's limit.
void add_cutover_routes(const RouteGroup& large, const RouteGroup& tenant);
void add_ontology_routes(const RouteGroup& tenant);
void add_policy_routes(const RouteGroup& tenant);
void add_quality_routes(const RouteGroup& tenant);
/// `reports` is the group that finds its tenant from the caller.
void add_lineage_routes(const RouteGroup& tenant, const RouteGroup& reports);

/// The parameter `limit`.
Result<std::size_t> limit_in_query(const Call& call);
/// The parameters `after` and `limit`.
Result<catalog::PageRequest> page_in_query(const Call& call);

/// The parameters `after`, `after_operation` and `limit`, and the entries that they ask for.
Result<std::vector<ledger::Entry>> entries_in_query(const Call& call);
/// As in `10s`.
Result<std::chrono::seconds> parse_wait(std::string_view text);

/// `{key: [...], "next": ...}`
template <class T>
Answer page_answer(std::string_view key, const catalog::Page<T>& page, auto to_json) {
  json::Array items;
  for (const T& item : page.items) items.emplace_back(to_json(item));
  return http::json_response(json::Object{{key, items}, {"next", cursor_text(page.next())}});
}

/// The field `on`. It has no default, since a forgotten field must not mean the whole tenant.
Result<catalog::ObjectName> object_in(const json::Fields& fields);
/// For a body that has nothing else.
Result<catalog::ObjectName> only_object_in(Call& call);
/// The one of the fields `principal`, `group` and `role` that is given.
Result<catalog::SubjectName> holder_in(const json::Fields& fields);

Result<ObjectId> table_id_in(std::string_view text);
/// The placeholder `id`.
Result<ObjectId> table_in_path(const Call& call);

json::Object job_json(const catalog::View& view, const jobs::Job& job);
json::Value time_or_null(std::optional<std::int64_t> time_ms);

}  // namespace carbon::api::admin
