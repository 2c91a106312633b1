#include "admin/jobs.h"

#include "api/admin/routes.h"
#include "base/text.h"

namespace carbon::api::admin {
// NOLINTBEGIN(misc-use-internal-linkage): the codec needs its structs to have linkage
namespace job_handlers {

struct Filter {
  std::optional<std::string> kind;
  std::optional<jobs::State> state;
};

Result<Page<ShownJob>> list(const Context& context, const Parameters<Filter>& filter, const Parameters<OfTable>& table,
                            const PageRequest& request) {
  CARBON_ASSIGN(const auto page, catalog::list_jobs(context, {filter.kind, table.id(), filter.state}, request));
  CARBON_ASSIGN(const View view, context.view());
  return page.map([&](const jobs::Job& job) { return shown_job(view, job); });
}

Described<ShownJob> answer_by(Call& call, const std::string& id, Instant until) {
  CARBON_ASSIGN(const jobs::Job job, catalog::find_job(call.context, id));
  if (!job.ended_ms && this_instant() < until && !call.service.monitor.draining) {
    call.pause = {[&runner = call.service.catalog.jobs, awaited = job.id, until](const auto& resume) {
                    runner.await(awaited, until, resume);
                  },
                  [id, until](Call& later) { return answer_by(later, id, until); }};
  }
  CARBON_ASSIGN(const View view, call.context.view());
  return shown_job(view, job);
}

Described<ShownJob> get(Call& call, const std::string& id, const Parameters<Waiting>& waiting) {
  return answer_by(call, id, this_instant() + waiting.wait_timeout.seconds);
}

Result<void> cancel(const Context& context, const std::string& id) { return catalog::cancel_job(context, id); }

}  // namespace job_handlers
// NOLINTEND(misc-use-internal-linkage)

ShownJob shown_job(const View& view, const jobs::Job& job) {
  const auto due_ms = job.state == jobs::State::pending
                          ? std::optional(std::max(job.due_ms.value_or(0), job.created_ms))
                          : std::nullopt;
  return {job.id,         job.kind,         job.key,        catalog::object_name(view, job.object),
          job.state,      job.requested_by, job.created_ms, due_ms,
          job.started_ms, job.ended_ms,     job.failures,   job.error,
          job.progress};
}

void add_job_routes(const Scope& platform, const Scope& tenant) {
  using namespace job_handlers;
  for (const auto& [scope, noun] : {std::pair{&platform, "PlatformJob"}, {&tenant, "Job"}}) {
    scope->add({"GET", "/jobs", "job.list", concat("list", noun, "s"), "The jobs that the caller can see, newest first",
                "jobs"},
               list);
    scope->add({"GET", "/jobs/{id}", "job.get", concat("get", noun), "A job; with `wait_timeout`, once it has ended"},
               get);
    scope->add(
        {"POST", "/jobs/{id}/cancel", "job.cancel", concat("cancel", noun), "Stop a job; what it has done stays done"},
        cancel);
  }
}

}  // namespace carbon::api::admin
