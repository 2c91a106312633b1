#include "planning/planner.h"

#include <atomic>
#include <ranges>

#include "base/compression.h"
#include "base/log.h"
#include "base/text.h"
#include "catalog/authority.h"
#include "catalog/load.h"
#include "catalog/restrictions.h"
#include "iceberg/scan/scan_files.h"
#include "planning/manifests.h"

namespace carbon::planning {
namespace {

using namespace std::chrono_literals;

constexpr std::size_t max_page_bytes = 4 * mib;
constexpr std::size_t pages_per_write = 32;
constexpr std::size_t max_waiting_plans = 256;
constexpr auto poll_wait = 2s;
/// For a plan of another replica, whose end this one is not told of.
constexpr auto remote_wait = 200ms;

Failure no_plan(std::string_view id) {
  return no_such_plan("There is no plan {}: it was answered in full, has expired, or is not yours", id);
}

Result<Uuid> find_own(const catalog::Context& context, const catalog::TableName& name, std::string_view text) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const catalog::View::Found found, view.find_readable(name));
  const catalog::ProjectionPtr projection = catalog::own_projection(view, found.table->id);
  if (found.withheld && !projection) return no_plan(text);
  const std::optional<Uuid> id = own_plan_id(context, projection ? projection->id : found.table->id, text);
  if (!id) return no_plan(text);
  return *id;
}

}  // namespace

struct Planner::Job {
  const catalog::Context context;
  const catalog::TablePtr table;
  const catalog::ParsedPtr metadata;
  const iceberg::Scan scan;
  const iceberg::NullPartitions null_partitions;
  const Uuid id;
  std::atomic<bool> abandoned = false;

  std::mutex mutex;  ///< for all below
  Plan plan{context.tenant().id, id};
  std::map<std::int64_t, std::string> unstored_pages;  ///< compressed, and without the first
  bool is_stored = false;
};

Planner::Planner(catalog::Catalog& catalog, const Options& options, Observer observer)
    : options_(options),
      observer_(std::move(observer)),
      cache_(options.manifest_cache_bytes),
      plans_(catalog, options_),
      pool_({.threads = options.max_running_plans,
             .threads_per_lane = (options.max_running_plans + 1) / 2,
             .waiting_per_lane = max_waiting_plans}) {}

void Planner::stop() {
  for (const JobPtr& job : jobs()) job->abandoned = true;
  pool_.stop();
  for (const JobPtr& job : jobs()) finish(*job, unavailable("The server was stopped; plan the scan again"), {});
  waiters_.wake_all();
}

std::vector<Planner::JobPtr> Planner::jobs() {
  const std::scoped_lock lock(mutex_);
  return std::views::values(jobs_) | std::ranges::to<std::vector>();
}

Result<Planner::JobPtr> Planner::submit(const catalog::Context& context, const catalog::TableName& name,
                                        const json::Value& request, Client client) {
  CARBON_TRY(catalog::look_upstream(context, catalog::Kind::table, name));
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const catalog::View::Found found, view.find_readable(name));
  CARBON_ASSIGN(const catalog::Readable read, catalog::readable(view, found));
  const catalog::TablePtr& table = read.table;
  CARBON_ASSIGN(const auto stored, read.metadata(context));
  CARBON_ASSIGN(const catalog::ParsedPtr metadata, catalog::parsed_table(context, stored));
  const bool writes = read.held.has(access::Privilege::table_write_data);
  CARBON_ASSIGN(iceberg::Scan scan,
                iceberg::parse_scan(*metadata, request, iceberg::MayRewrite{writes && client == Client::other}));
  const iceberg::NullPartitions null_partitions{client != Client::pyiceberg};
  auto job = std::make_shared<Job>(context, table, metadata, std::move(scan), null_partitions,
                                   new_plan_id(context, read.projection ? read.projection->id : table->id));
  if (options_.plan_wait_ms == 0) CARBON_TRY(store(*job));
  const std::scoped_lock lock(mutex_);
  if (!pool_.submit(context.tenant().id.hex(), [this, job] { run(*job); })) {
    return unavailable("The server is stopping, or {} of the tenant's plans are waiting", max_waiting_plans);
  }
  jobs_[job->id] = job;
  context.catalog().usage.count(context.tenant().id, table->id, catalog::Report::plan,
                                context.catalog().clock.now_ms());
  return job;
}

void Planner::run(Job& job) {
  iceberg::Tally tally;
  const Instant end = this_instant() + std::chrono::seconds(options_.plan_seconds);
  Result<void> outcome = without_exceptions([&] -> Result<void> {
    const auto still_wanted = [&] -> Result<void> {
      if (job.abandoned) return unavailable("The server was stopped; plan the scan again");
      if (this_instant() < end) return {};
      return too_large("The plan took too long: the limit plan_seconds is {}", options_.plan_seconds);
    };
    CARBON_ASSIGN(iceberg::Manifests manifests, manifests_of(job.context, job.table, &cache_, still_wanted));
    iceberg::TaskPage page(job.scan, job.null_partitions);
    CARBON_TRY(scan_files(job.scan, manifests, [&](const auto& data, auto deletes) -> Result<void> {
      if (page.tasks() >= options_.plan_page_tasks || page.bytes() >= max_page_bytes) {
        CARBON_TRY(add_page(job, page.take()));
      }
      page.add(data, deletes);
      return {};
    }));
    tally = manifests.tally;
    return add_page(job, page.take());
  });
  finish(job, std::move(outcome), tally);
}

Result<void> Planner::add_page(Job& job, std::string tasks) {
  const std::scoped_lock lock(job.mutex);
  const std::int64_t number = job.plan.pages++;
  if (number == 0) {
    job.plan.tasks = std::move(tasks);
  } else {
    job.unstored_pages[number] = zstd_compress(tasks);
  }
  return job.unstored_pages.size() < pages_per_write ? Result<void>() : store(job);
}

/// Under the job's lock.
Result<void> Planner::store(Job& job) {
  if (job.plan.state == State::completed) job.unstored_pages[0] = zstd_compress(job.plan.tasks);
  CARBON_TRY(plans_.store(job.plan, std::exchange(job.unstored_pages, {})));
  job.is_stored = true;
  return {};
}

void Planner::finish(Job& job, Result<void> outcome, const iceberg::Tally& tally) {
  {
    const std::scoped_lock lock(job.mutex);
    Plan& plan = job.plan;
    plan.state = State::completed;
    if (outcome && (job.is_stored || plan.pages > 1)) outcome = store(job);
    if (!outcome) {
      plan.state = State::failed;
      plan.fault = Error{outcome.error().kind, printable(outcome.error().message)};
      job.unstored_pages.clear();
      // If this fails too, nobody vouches for the plan any more, and it counts as lost.
      if (job.is_stored && failed_with(store(job), ErrorKind::gone)) plan.state = State::cancelled;
      if (plan.fault->kind == ErrorKind::internal) log::error(plan.fault->message);
    }
    observer_(job.context.tenant().name, state_names[plan.state], tally);
  }
  const std::scoped_lock lock(mutex_);
  waiters_.wake(job.id);
  jobs_.erase(job.id);
}

void Planner::await(const Job& job, Waiters::Resume resume) {
  const std::scoped_lock lock(mutex_);
  if (!jobs_.contains(job.id)) return resume();
  waiters_.add(job.id, this_instant() + std::chrono::milliseconds(options_.plan_wait_ms), std::move(resume));
}

void Planner::await(Uuid plan, Waiters::Resume resume) {
  const std::scoped_lock lock(mutex_);
  waiters_.add(plan, this_instant() + (jobs_.contains(plan) ? poll_wait : remote_wait), std::move(resume));
}

Result<Plan> Planner::report(Job& job) {
  const std::scoped_lock lock(job.mutex);
  if (job.plan.state != State::submitted && options_.plan_wait_ms > 0) return std::move(job.plan);
  if (!job.is_stored) {
    const Result<void> stored = store(job);
    job.abandoned = job.abandoned || !stored;
    CARBON_TRY(stored);
  }
  return Plan{job.plan.tenant, job.id};
}

Result<Plan> Planner::find(const catalog::Context& context, const catalog::TableName& name, std::string_view id,
                           std::int64_t page) {
  CARBON_ASSIGN(const Uuid own, find_own(context, name, id));
  CARBON_ASSIGN(std::optional<Plan> plan, plans_.find(context.tenant().id, own, page));
  if (!plan) return no_plan(id);
  return *std::move(plan);
}

Result<void> Planner::cancel(const catalog::Context& context, const catalog::TableName& name, std::string_view id) {
  CARBON_ASSIGN(const Uuid own, find_own(context, name, id));
  return plans_.cancel(context.tenant().id, own);
}

Result<void> Planner::tend() {
  for (const JobPtr& job : jobs()) {
    const std::scoped_lock lock(job->mutex);
    if (!job->is_stored) continue;
    CARBON_ASSIGN(const bool is_wanted, plans_.vouch_for(job->context.tenant().id, job->id));
    if (!is_wanted) job->abandoned = true;
  }
  return plans_.delete_expired();
}

}  // namespace carbon::planning
