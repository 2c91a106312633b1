#include "admin/jobs.h"

#include <fmt/ranges.h>

#include "base/text.h"

namespace carbon::catalog {
namespace {

/// Null if the caller cannot see the job. Its progress may count a table's files, which a restricted reader must not
/// learn.
const jobs::Rights* rights_if_visible(const View& view, const jobs::Job& job) {
  const jobs::Kind* const kind = view.context().catalog().jobs.kind_named(job.kind);
  if (kind == nullptr || !kind->rights || !(job.object.is_nil() || view.state().has_object(job.object))) return nullptr;
  const access::Decision decision = view.decide(view.state().target(job.object));
  const bool can_see = kind->rights->to_see ? decision.held.has(*kind->rights->to_see)
                                            : decision.visible && !view.is_restricted(job.object);
  return can_see ? &*kind->rights : nullptr;
}

Failure no_job(std::string_view id, std::optional<std::string_view> kind) {
  return not_found("There is no {} {}", kind ? "run" : "job", id);
}

}  // namespace

Result<Page<jobs::Job>> list_jobs(const Context& context, const JobFilter& filter, const PageRequest& request) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  std::vector<std::string_view> kinds;
  for (const jobs::Kind* kind : context.catalog().jobs.kinds()) {
    if (kind->rights) kinds.push_back(kind->name);
  }
  if (filter.kind && !std::ranges::contains(kinds, *filter.kind))
    return bad_request("A job's kind is one of {}, not \"{}\"", fmt::join(kinds, ", "), *filter.kind);
  CARBON_ASSIGN(TimeCursor before, TimeCursor::parse(request.after));
  for (Page<jobs::Job> page(request);;) {
    CARBON_ASSIGN(const auto some, jobs::read_history(context.catalog().database, context.tenant().id, filter.object,
                                                      before.time_ms, before.id));
    if (some.empty()) return page;
    for (const jobs::Job& job : some) {
      before = {job.created_ms, job.id};
      if (job.kind != filter.kind.value_or(job.kind) || job.state != filter.state.value_or(job.state)) continue;
      if (rights_if_visible(view, job) != nullptr && !page.add(job, before.text())) return page;
    }
  }
}

Result<jobs::Job> find_job(const Context& context, std::string_view id, std::optional<std::string_view> kind) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  CARBON_ASSIGN(std::optional<jobs::Job> job,
                jobs::find(context.catalog().database, context.tenant().id, Uuid::parse(id).value_or(Uuid())));
  if (!job || job->kind != kind.value_or(job->kind) || rights_if_visible(view, *job) == nullptr)
    return no_job(id, kind);
  return *std::move(job);
}

Result<void> cancel_job(const Context& context, std::string_view id, std::optional<std::string_view> kind) {
  CARBON_ASSIGN(const jobs::Job job, find_job(context, id, kind));
  return context.change([&](Change& change) -> Result<void> {
    const jobs::Rights* const rights = rights_if_visible(change, job);
    if (rights == nullptr) return no_job(id, kind);
    const access::Target target = change.state().target(job.object);
    CARBON_TRY(change.require(target, rights->to_cancel));
    if (job.ended_ms) return {};
    const std::int64_t now_ms = change.draft().now_ms();
    change.draft().write(jobs::cancel(job, context.caller().name + " canceled the run", now_ms));
    if (const auto pause_ms = context.catalog().jobs.kind_named(job.kind)->restart_ms)
      change.draft().write(jobs::restart(job, now_ms + *pause_ms, now_ms));
    const TablePtr table = change.state().table(job.object);
    json::Object detail = table ? change.name_of(*table).to_json() : json::Object();
    detail["run"] = job.id.text();
    change.record({.type = job.kind + ".canceled", .object_id = target.id_text(), .detail = std::move(detail)});
    return {};
  });
}

}  // namespace carbon::catalog
