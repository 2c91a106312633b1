#include "planning/planner.h"

#include <atomic>
#include <ranges>

#include "auth/restrictions.h"
#include "base/compression.h"
#include "base/log.h"
#include "base/text.h"
#include "iceberg/scan/scan_files.h"
#include "planning/manifests.h"
#include "tables/authority.h"
#include "tables/load.h"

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
  const catalog::SubstitutePtr substitute = catalog::own_substitute(view, found.table->id);
  if (found.withheld && !substitute) return no_plan(text);
  const std::optional<Uuid> id = own_plan_id(context, substitute ? substitute->id : found.table->id, text);
  if (!id) return no_plan(text);
  return *id;
}

}  // namespace

struct Planner::Task {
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
  jobs::LeasePtr lease;

  bool is_canceled() {
    const std::scoped_lock lock(mutex);
    return lease && failed_with(lease->check(), ErrorKind::canceled);
  }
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
  for (const TaskPtr& task : tasks()) task->abandoned = true;
  pool_.stop();
  for (const TaskPtr& task : tasks()) finish(*task, unavailable("The server was stopped; plan the scan again"), {});
  waiters_.wake_all();
}

std::vector<Planner::TaskPtr> Planner::tasks() {
  const std::scoped_lock lock(mutex_);
  return std::views::values(tasks_) | std::ranges::to<std::vector>();
}

Result<Planner::TaskPtr> Planner::submit(const catalog::Context& context, const catalog::TableName& name,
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
  auto task = std::make_shared<Task>(context, table, metadata, std::move(scan), null_partitions,
                                     new_plan_id(context, read.substitute ? read.substitute->id : table->id));
  if (options_.plan_wait_ms == 0) CARBON_TRY(store(*task));
  const std::scoped_lock lock(mutex_);
  if (!pool_.submit(context.tenant().id.hex(), [this, task] { run(*task); })) {
    return unavailable("The server is stopping, or {} of the tenant's plans are waiting", max_waiting_plans);
  }
  tasks_[task->id] = task;
  context.catalog().usage.count(context.tenant().id, table->id, catalog::Report::plan,
                                context.catalog().clock.now_ms());
  return task;
}

void Planner::run(Task& task) {
  iceberg::Tally tally;
  const Instant end = this_instant() + std::chrono::seconds(options_.plan_seconds);
  Result<void> outcome = without_exceptions([&] -> Result<void> {
    const auto still_wanted = [&] -> Result<void> {
      if (task.is_canceled()) return canceled("The plan was cancelled");
      if (task.abandoned) return unavailable("The server was stopped; plan the scan again");
      if (this_instant() < end) return {};
      return too_large("The plan took too long: the limit plan_seconds is {}", options_.plan_seconds);
    };
    CARBON_ASSIGN(iceberg::Manifests manifests, manifests_of(task.context, task.table, &cache_, still_wanted));
    iceberg::TaskPage page(task.scan, task.null_partitions);
    CARBON_TRY(scan_files(task.scan, manifests, [&](const auto& data, auto deletes) -> Result<void> {
      if (page.tasks() >= options_.plan_page_tasks || page.bytes() >= max_page_bytes) {
        CARBON_TRY(add_page(task, page.take()));
      }
      page.add(data, deletes);
      return {};
    }));
    tally = manifests.tally;
    return add_page(task, page.take());
  });
  finish(task, std::move(outcome), tally);
}

Result<void> Planner::add_page(Task& task, std::string tasks) {
  const std::scoped_lock lock(task.mutex);
  const std::int64_t number = task.plan.pages++;
  if (number == 0) {
    task.plan.tasks = std::move(tasks);
  } else {
    task.unstored_pages[number] = zstd_compress(tasks);
  }
  return task.unstored_pages.size() < pages_per_write ? Result<void>() : store(task);
}

/// Under the task's lock.
Result<void> Planner::store(Task& task) {
  if (task.plan.state == State::completed) task.unstored_pages[0] = zstd_compress(task.plan.tasks);
  if (task.plan.state == State::submitted && !task.lease) {
    CARBON_ASSIGN(task.lease, plans_.hold(task.plan.tenant, task.id));
  }
  CARBON_TRY(plans_.store(task.plan, std::exchange(task.unstored_pages, {})));
  task.is_stored = true;
  return {};
}

void Planner::finish(Task& task, Result<void> outcome, const iceberg::Tally& tally) {
  {
    const std::scoped_lock lock(task.mutex);
    Plan& plan = task.plan;
    plan.state = State::completed;
    if (outcome && (task.is_stored || plan.pages > 1)) outcome = store(task);
    if (!outcome) {
      plan.state = State::failed;
      plan.fault = Error{outcome.error().kind, printable(outcome.error().message)};
      task.unstored_pages.clear();
      // If this fails too, its lease lapses, and it counts as lost.
      if (task.is_stored && failed_with(store(task), ErrorKind::canceled)) plan.state = State::cancelled;
      if (plan.fault->kind == ErrorKind::internal) log::error(plan.fault->message);
    }
    task.lease.reset();
    observer_(task.context.tenant().name, state_names[plan.state], tally);
  }
  const std::scoped_lock lock(mutex_);
  waiters_.wake(task.id);
  tasks_.erase(task.id);
}

void Planner::await(const Task& task, Waiters::Resume resume) {
  const std::scoped_lock lock(mutex_);
  if (!tasks_.contains(task.id)) return resume();
  waiters_.add(task.id, this_instant() + std::chrono::milliseconds(options_.plan_wait_ms), std::move(resume));
}

void Planner::await(Uuid plan, Waiters::Resume resume) {
  const std::scoped_lock lock(mutex_);
  waiters_.add(plan, this_instant() + (tasks_.contains(plan) ? poll_wait : remote_wait), std::move(resume));
}

Result<Plan> Planner::report(Task& task) {
  const std::scoped_lock lock(task.mutex);
  if (task.plan.state != State::submitted && options_.plan_wait_ms > 0) return std::move(task.plan);
  if (!task.is_stored) {
    const Result<void> stored = store(task);
    task.abandoned = task.abandoned || !stored;
    CARBON_TRY(stored);
  }
  return Plan{task.plan.tenant, task.id};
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

}  // namespace carbon::planning
