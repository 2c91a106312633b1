#include "admin/jobs.h"
#include "api/admin/routes.h"
#include "base/text.h"
#include "upkeep/maintainer.h"
#include "upkeep/policies.h"
#include "upkeep/runs.h"
#include "upkeep/visit.h"

namespace carbon::api::admin {
namespace {
namespace upkeep_handlers {

using upkeep::Maintainer;
using Run = jobs::Job;

constexpr std::string_view tenants_policy = "tenant";

json::Object to_json(const upkeep::PolicyInfo& info) {
  return {{"id", info.target.id_text().value_or(std::string(tenants_policy))},
          {"on", info.on.to_json()},
          {"policy", info.fields},
          {"effective", upkeep::to_json(info.effective)}};
}

/// A dry run has no id.
json::Object run_json(const catalog::View& view, const Run& run) {
  const catalog::TableName name = view.name_of(*view.state().table(run.object));
  return {{"id", run.id.is_nil() ? json::Value() : json::Value(run.id.text())},
          {"dry_run", run.id.is_nil()},
          {"table_id", tenancy::table_id_text(run.object)},
          {"namespace", json::to_array(name.space)},
          {"name", name.leaf},
          {"requested_by", json::nullable(run.requested_by)},
          {"state", jobs::state_names[run.state]},
          {"error", json::nullable(run.error)},
          {"created_at", iso_time(run.created_ms)},
          {"started_at", time_or_null(run.started_ms)},
          {"ended_at", time_or_null(run.ended_ms)},
          {"steps", run.progress.contains("steps") ? run.progress.at("steps") : json::Array()}};
}

Answer set_policy(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_ASSIGN(const catalog::ObjectName on, object_in(fields));
  CARBON_ASSIGN(const json::Value* body, call.body());
  json::Object changes = body->as_object();
  changes.erase("on");
  if (changes.empty()) return bad_request("Say what to set, as in \"enabled\": true");
  return json_answer(
      upkeep::set_policy(call.context, on, changes, call.service.maintainer.options()).transform(to_json));
}

Answer list_policies(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto page, upkeep::list_policies(call.context, request, call.service.maintainer.options()));
  return page_answer("policies", page, to_json);
}

Answer remove_policy(Call& call) {
  const std::string_view id = call.request.parameter("id");
  const std::optional<ObjectId> object =
      id == tenants_policy ? ObjectId() : ObjectId::parse(id.substr(id.find('_') + 1));
  if (!object) return not_found("There is no such policy");
  return no_content(upkeep::remove_policy(call.context, *object));
}

/// The request waits, holding no thread, while the table is looked at.
Answer survey(Call& call, Maintainer::Survey what,
              const std::function<Answer(const catalog::View&, ObjectId, json::Object)>& answer) {
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  CARBON_TRY(view.find_table(catalog::Kind::table, table, access::Privilege::table_read_data));
  const auto findings = std::make_shared<Result<json::Object>>();
  const auto start = [=, &maintainer = call.service.maintainer,
                      context = call.context](const std::function<void()>& resume) {
    maintainer.survey(context, table, what, [findings, resume](Result<json::Object> found) {
      *findings = std::move(found);
      resume();
    });
  };
  call.pause = {start, [=](Call& later) -> Answer {
                  CARBON_ASSIGN(const catalog::View now, later.context.view());
                  CARBON_TRY(now.find_table(catalog::Kind::table, table, access::Privilege::table_read_data));
                  CARBON_ASSIGN(json::Object found, std::move(*findings));
                  return answer(now, table, std::move(found));
                }};
  return http::busy_response();
}

Answer as_found(const catalog::View&, ObjectId, const json::Object& found) { return http::json_response(found); }

Answer health(Call& call) { return survey(call, Maintainer::Survey::health, as_found); }

Answer sizes(Call& call) {
  CARBON_ASSIGN(const auto asked, call.query("history"));
  const std::optional<bool> history = parse_boolean(asked.value_or("false"));
  if (!history) return bad_request("The parameter history must be true or false, not \"{}\"", *asked);
  return survey(call, *history ? Maintainer::Survey::recent_sizes : Maintainer::Survey::size, as_found);
}

Answer dry_run(Call& call) {
  const std::int64_t started_ms = call.context.catalog().clock.now_ms();
  return survey(call, Maintainer::Survey::dry_run,
                [=](const catalog::View& view, ObjectId table, const json::Object& found) {
                  Run run{.object = table,
                          .requested_by = view.context().caller().name,
                          .id = {},
                          .created_ms = started_ms,
                          .started_ms = started_ms,
                          .ended_ms = view.context().catalog().clock.now_ms(),
                          .progress = found};
                  run.error = upkeep::failure_in(found.at("steps").as_array());
                  run.state = run.error ? jobs::State::failed : jobs::State::succeeded;
                  return http::json_response(run_json(view, run));
                });
}

Answer run_answer(const Call& call, const Run& run) {
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  if (!view.state().table(run.object)) return not_found("There is no run {}", run.id.text());
  return http::json_response(run_json(view, run));
}

Answer maintain(Call& call) {
  CARBON_ASSIGN(const json::Fields fields, call.fields());
  CARBON_TRY(fields.allow_only({"apply"}));
  CARBON_ASSIGN(const bool apply, fields.value_or("apply", false));
  if (!apply) return dry_run(call);
  CARBON_ASSIGN(const ObjectId table, table_in_path(call));
  CARBON_ASSIGN(const Run run, upkeep::request_run(call.context, table));
  call.service.catalog.jobs.wake();
  return run_answer(call, run);
}

Answer get_run(Call& call) {
  CARBON_ASSIGN(const Run run, catalog::find_job(call.context, call.request.parameter("id"), upkeep::run_kind));
  return run_answer(call, run);
}

Answer cancel_run(Call& call) {
  return no_content(catalog::cancel_job(call.context, call.request.parameter("id"), upkeep::run_kind));
}

Answer list_runs(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  CARBON_ASSIGN(const auto named, call.query("table"));
  std::optional<ObjectId> table;
  if (named) {
    CARBON_ASSIGN(table, table_id_in(*named));
  }
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  if (table) CARBON_TRY(view.find_table(catalog::Kind::table, *table, access::Privilege::table_read_properties));
  CARBON_ASSIGN(const auto page, catalog::list_jobs(call.context, {upkeep::run_kind, table}, request));
  return page_answer("runs", page, [&](const Run& run) { return run_json(view, run); });
}

}  // namespace upkeep_handlers
}  // namespace

void add_upkeep_routes(const RouteGroup& tenant) {
  using namespace upkeep_handlers;
  tenant.add({"GET", "/tables/{id}/health", "table.health", health});
  tenant.add({"GET", "/tables/{id}/sizes", "table.sizes", sizes});
  tenant.add({"POST", "/tables/{id}/maintain", "table.maintain", maintain}, Route::Mode::query);
  tenant.add({"POST", "/upkeep/policies", "upkeep-policy.set", set_policy});
  tenant.add({"GET", "/upkeep/policies", "upkeep-policy.list", list_policies});
  tenant.add({"DELETE", "/upkeep/policies/{id}", "upkeep-policy.remove", remove_policy});
  tenant.add({"GET", "/upkeep/runs", "upkeep.list", list_runs});
  tenant.add({"GET", "/upkeep/runs/{id}", "upkeep.get", get_run});
  tenant.add({"POST", "/upkeep/runs/{id}/cancel", "upkeep.cancel", cancel_run});
}

}  // namespace carbon::api::admin
