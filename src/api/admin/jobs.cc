#include "admin/jobs.h"

#include "api/admin/routes.h"

namespace carbon::api::admin {
namespace {

namespace job_handlers {

Answer list(Call& call) {
  CARBON_ASSIGN(const catalog::PageRequest request, page_in_query(call));
  catalog::JobFilter filter;
  CARBON_ASSIGN(filter.kind, call.query("kind"));
  CARBON_ASSIGN(const auto state, call.query("state"));
  filter.state = jobs::state_names.parse(state.value_or(""));
  CARBON_ASSIGN(const auto table, call.query("table"));
  if (table) {
    CARBON_ASSIGN(filter.object, table_id_in(*table));
  }
  CARBON_ASSIGN(const auto page, catalog::list_jobs(call.context, filter, request));
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  return page_answer("jobs", page, [&](const jobs::Job& job) { return job_json(view, job); });
}

Answer answer_by(Call& call, Instant until) {
  CARBON_ASSIGN(const jobs::Job job, catalog::find_job(call.context, call.request.parameter("id")));
  if (!job.ended_ms && this_instant() < until && !call.service.monitor.draining) {
    call.pause = {[&runner = call.service.catalog.jobs, id = job.id, until](const auto& resume) {
                    runner.await(id, until, resume);
                  },
                  [until](Call& later) { return answer_by(later, until); }};
  }
  CARBON_ASSIGN(const catalog::View view, call.context.view());
  return http::json_response(job_json(view, job));
}

Answer get(Call& call) {
  CARBON_ASSIGN(const auto asked, call.query("wait_timeout"));
  CARBON_ASSIGN(const auto timeout, parse_wait(asked.value_or("0s")));
  return answer_by(call, this_instant() + timeout);
}

Answer cancel(Call& call) { return no_content(catalog::cancel_job(call.context, call.request.parameter("id"))); }

}  // namespace job_handlers

}  // namespace

json::Object job_json(const catalog::View& view, const jobs::Job& job) {
  return {{"id", job.id.text()},
          {"kind", job.kind},
          {"key", job.key},
          {"on", catalog::object_name(view, job.object).to_json()},
          {"state", jobs::state_names[job.state]},
          {"requested_by", json::nullable(job.requested_by)},
          {"created_at", iso_time(job.created_ms)},
          {"due_at", time_or_null(job.state == jobs::State::pending
                                      ? std::optional(std::max(job.due_ms.value_or(0), job.created_ms))
                                      : std::nullopt)},
          {"started_at", time_or_null(job.started_ms)},
          {"ended_at", time_or_null(job.ended_ms)},
          {"failures", job.failures},
          {"error", json::nullable(job.error)},
          {"progress", job.progress}};
}

void add_job_routes(const RouteGroup& group) {
  using namespace job_handlers;
  group.add({"GET", "/jobs", "job.list", list});
  group.add({"GET", "/jobs/{id}", "job.get", get});
  group.add({"POST", "/jobs/{id}/cancel", "job.cancel", cancel});
}

}  // namespace carbon::api::admin
