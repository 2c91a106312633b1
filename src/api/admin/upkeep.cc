#include "admin/jobs.h"
#include "api/admin/routes.h"
#include "base/text.h"
#include "upkeep/health.h"
#include "upkeep/maintainer.h"
#include "upkeep/policies.h"
#include "upkeep/runs.h"
#include "upkeep/sizes.h"
#include "upkeep/visit.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace upkeep_handlers {

using access::Privilege;
using Survey = upkeep::Maintainer::Survey;

struct PolicyChange {
  catalog::ObjectName on;
  json::Patch<upkeep::Policy> changes;

  static About about() {
    return {.name = "UpkeepPolicyChange",
            .description = "A field that is left out stays as it is, and one that is null is inherited again",
            .takes_null = true};
  }
};

Result<upkeep::PolicyInfo> set_policy(Call& call, const PolicyChange& request) {
  if (request.changes.given.empty()) return bad_request("Say what to set, as in \"enabled\": true");
  return upkeep::set_policy(call.context, request.on, request.changes, call.service.maintainer.options());
}

Result<void> remove_policy(const Context& context, std::string_view id) {
  const std::optional<ObjectId> object =
      id == upkeep::tenants_policy ? ObjectId() : ObjectId::parse(id.substr(id.find('_') + 1));
  if (!object) return not_found("There is no such policy");
  return upkeep::remove_policy(context, *object);
}

/// The request waits, holding no thread, while the table is looked at.
Answer survey(Call& call, ObjectId table, Survey what, const std::function<Answer(const View&, json::Object)>& answer) {
  CARBON_ASSIGN(const View view, call.context.view());
  CARBON_TRY(view.find_table(catalog::Kind::table, table, Privilege::table_read_data));
  const auto findings = std::make_shared<Result<json::Object>>();
  const auto start = [=, &maintainer = call.service.maintainer,
                      context = call.context](const std::function<void()>& resume) {
    maintainer.survey(context, table, what, [findings, resume](Result<json::Object> found) {
      *findings = std::move(found);
      resume();
    });
  };
  call.pause = {start, [=](Call& later) -> Answer {
                  CARBON_ASSIGN(const View now, later.context.view());
                  CARBON_TRY(now.find_table(catalog::Kind::table, table, Privilege::table_read_data));
                  CARBON_ASSIGN(json::Object found, std::move(*findings));
                  return answer(now, std::move(found));
                }};
  return http::busy_response();
}

Answer as_found(const View&, const json::Object& found) { return http::json_response(found); }

Described<upkeep::Health> health(Call& call, ObjectId table) { return survey(call, table, Survey::health, as_found); }

struct History {
  bool history = false;

  static About about() {
    return {.defaults = "history", .notes = {{"history", "Also of its ancestors, newest first, up to 50 in all"}}};
  }
};

Described<upkeep::Sizes> sizes(Call& call, ObjectId table, const Parameters<History>& asked) {
  return survey(call, table, asked.history ? Survey::recent_sizes : Survey::size, as_found);
}

struct Run {
  Nullable<OperationId> id;
  bool dry_run = false;
  std::string table_id;
  catalog::TableName name;
  Nullable<std::string> requested_by;
  jobs::State state{};
  Nullable<std::string> error;
  Time created_at;
  Nullable<Time> started_at;
  Nullable<Time> ended_at;
  upkeep::Steps progress;

  static About about() {
    return {.name = "UpkeepRun",
            .flat = "name progress",
            .notes = {{"id", "Null for a dry run, which is not stored"},
                      {"requested_by", "Null if a policy called for it"}}};
  }
};

Run shown(const View& view, const jobs::Job& job) {
  return {job.id.is_nil() ? std::nullopt : std::optional(job.id),
          job.id.is_nil(),
          tenancy::table_id_text(job.object),
          view.name_of(*view.state().table(job.object)),
          job.requested_by,
          job.state,
          job.error,
          job.created_ms,
          job.started_ms,
          job.ended_ms,
          json::read_stored<upkeep::Steps>(job.progress)};
}

Answer dry_run(Call& call, ObjectId table) {
  const std::int64_t started_ms = call.context.catalog().clock.now_ms();
  return survey(call, table, Survey::dry_run, [=](const View& view, const json::Object& found) -> Described<Run> {
    Run run = shown(view, {.object = table,
                           .requested_by = view.context().caller().name,
                           .id = {},
                           .created_ms = started_ms,
                           .started_ms = started_ms,
                           .ended_ms = view.context().catalog().clock.now_ms(),
                           .progress = found});
    run.error = upkeep::failure_in(run.progress.steps);
    run.state = run.error ? jobs::State::failed : jobs::State::succeeded;
    return run;
  });
}

Result<Run> run_of(const Context& context, const jobs::Job& job) {
  CARBON_ASSIGN(const View view, context.view());
  if (!view.state().table(job.object)) return not_found("There is no run {}", job.id.text());
  return shown(view, job);
}

struct Maintain {
  bool apply = false;

  static About about() { return {.defaults = "apply"}; }
};

Described<Run> maintain(Call& call, ObjectId table, const Maintain& request) {
  if (!request.apply) return dry_run(call, table);
  CARBON_ASSIGN(const jobs::Job job, upkeep::request_run(call.context, table));
  call.service.catalog.jobs.wake();
  CARBON_ASSIGN(const Run run, run_of(call.context, job));
  return run;
}

Result<Run> get_run(const Context& context, const std::string& id) {
  CARBON_ASSIGN(const jobs::Job job, catalog::find_job(context, id, upkeep::run_kind));
  return run_of(context, job);
}

Result<Page<Run>> list_runs(const View& view, const Parameters<OfTable>& of, const PageRequest& request) {
  if (of.table) CARBON_TRY(view.find_table(catalog::Kind::table, of.table->id, Privilege::table_read_properties));
  CARBON_ASSIGN(auto page, catalog::list_jobs(view.context(), {upkeep::run_kind, of.id()}, request));
  std::erase_if(page.items, [&](const jobs::Job& job) { return !view.state().table(job.object); });
  return page.map([&](const jobs::Job& job) { return shown(view, job); });
}

}  // namespace upkeep_handlers
// NOLINTEND(misc-use-internal-linkage)

void add_upkeep_routes(const Scope& tenant) {
  using namespace upkeep_handlers;
  tenant.add({"GET", "/tables/{id}/health", "table.health", "getTableHealth",
              "Its small files, delete files, snapshots, reclaimable bytes and faults, with advice"},
             health);
  tenant.add({"GET", "/tables/{id}/sizes", "table.sizes", "measureSizes",
              "The bytes of the current snapshot's files, from its manifests; needs TABLE_READ_DATA"},
             sizes);
  tenant.add({"POST", "/tables/{id}/maintain", "table.maintain", "maintainTable",
              "Say what upkeep would do; with `apply`, queue a run, or give the one that has not ended"},
             maintain, query);
  tenant.add({"POST", "/upkeep/policies", "upkeep-policy.set", "setUpkeepPolicy", "Set fields of an object's policy"},
             set_policy);
  tenant.add({"GET", "/upkeep/policies", "upkeep-policy.list", "listUpkeepPolicies",
              "The policies on objects that the caller can see", "policies"},
             [](Call& call, const PageRequest& page) {
               return upkeep::list_policies(call.context, page, call.service.maintainer.options());
             });
  tenant.add(
      {"DELETE", "/upkeep/policies/{id}", "upkeep-policy.remove", "removeUpkeepPolicy", "Remove an object's policy"},
      remove_policy);
  tenant.add({"GET", "/upkeep/runs", "upkeep.list", "listUpkeepRuns",
              "The runs on tables that the caller can see, newest first", "runs"},
             list_runs);
  tenant.add({"GET", "/upkeep/runs/{id}", "upkeep.get", "getUpkeepRun", "A run, with what it has done"}, get_run);
  tenant.add(
      {"POST", "/upkeep/runs/{id}/cancel", "upkeep.cancel", "cancelUpkeepRun",
       "Stop a run; what it has done stays done"},
      [](const Context& context, const std::string& id) { return catalog::cancel_job(context, id, upkeep::run_kind); });
}

}  // namespace carbon::api::admin
