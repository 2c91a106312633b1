#include "jobs/runner.h"

#include "base/log.h"
#include "storage/builtin_store.h"

namespace carbon::jobs {
namespace {

using namespace std::chrono_literals;

constexpr auto poll_interval = 1000ms;
/// However many changes there are, it looks no more often than this.
constexpr auto change_interval = 200ms;
/// How long a request waits for a job before it looks again, since other replicas do not tell of their ends.
constexpr auto remote_wait = 250ms;
constexpr std::int64_t renewal_ms = 3000;

}  // namespace

Runner::Lane::Lane(Kind of_kind)
    : kind(std::move(of_kind)),
      pool({.threads = kind.max_running,
            .threads_per_lane = kind.max_running_per_tenant,
            .waiting_per_lane = SIZE_MAX,
            .gives_way = true}) {}

Runner::Runner(catalog::Registry& registry, catalog::States& states, catalog::Stores& stores,
               database::Database& database, const Clock& clock)
    : states_(states), stores_(stores), database_(database), clock_(clock) {
  registry.add_table("jobs", {{catalog::Registry::any_object, "object_id"}});
  states.on_change = [this] {
    const std::scoped_lock lock(mutex_);
    if (!std::exchange(has_changes_, true)) wake_.notify_one();
  };
}

void Runner::add(Kind kind) {  // NOLINT(performance-unnecessary-value-param): it is moved into its lane
  const std::string_view name = kind.name;
  const Lane& lane = lanes_.try_emplace(name, std::move(kind)).first->second;
  for (const Finder& finder : lane.kind.finders) {
    every_poll_.add(name, finder);
    if (finder.after_changes) after_changes_.add(name, finder);
  }
}

const Kind* Runner::kind_named(std::string_view name) const {
  const auto found = lanes_.find(name);
  return found != lanes_.end() ? &found->second.kind : nullptr;
}

std::vector<const Kind*> Runner::kinds() const {
  std::vector<const Kind*> all;
  for (const Lane& lane : std::views::values(lanes_)) all.push_back(&lane.kind);
  return all;
}

Result<void> Runner::recover_own() { return database_.is_shared() ? Result<void>() : end_all_leases(database_); }

std::int64_t Runner::abandoned_after_ms() const {
  return database_.is_shared() ? lease_ms : std::min(lease_ms, clock_.now_ms() - started_ms_);
}

void Runner::start(std::chrono::milliseconds pause, Observer observer) {
  observer_ = std::move(observer);
  pause = std::min(pause, poll_interval);
  heartbeats_.emplace("The heartbeat of jobs", pause, [this] { return send_heartbeats(); });
  scheduler_ = std::jthread([this, pause](const std::stop_token& stop) { schedule(stop, pause); });
}

void Runner::stop() {
  {
    const std::scoped_lock lock(mutex_);
    is_stopped_ = true;
  }
  for (const LeasePtr& lease : own_leases()) lease->stop(Lease::Stop::server_stopping);
  scheduler_ = {};
  for (Lane& lane : std::views::values(lanes_)) lane.pool.stop();
  waiters_.wake_all();
}

void Runner::wake() {
  const std::scoped_lock lock(mutex_);
  is_woken_ = true;
  wake_.notify_one();
}

void Runner::await(Uuid job, Instant until, Waiters::Resume resume) {
  const std::scoped_lock lock(mutex_);
  if (is_stopped_) return resume();
  waiters_.add(job, std::min(until, this_instant() + remote_wait), std::move(resume));
}

void Runner::schedule(const std::stop_token& stop, std::chrono::milliseconds pause) {
  Instant next_poll = this_instant();
  Instant next_changes = next_poll;
  std::string last_failure;
  std::unique_lock lock(mutex_);
  while (!stop.stop_requested()) {
    const Instant now = this_instant();
    const Instant next = std::min({next_poll, next_due_.value_or(next_poll), has_changes_ ? next_changes : next_poll});
    if (!is_woken_ && now < next) {
      wake_.wait_until(lock, stop, next,
                       [&, had_changes = has_changes_] { return is_woken_ || has_changes_ != had_changes; });
      continue;
    }
    const bool polls = now >= next_poll;
    const bool follows_changes = has_changes_ && now >= next_changes;
    if (polls) next_poll = now + pause;
    if (follows_changes) {
      next_changes = now + std::min(pause, change_interval);
      has_changes_ = false;
    }
    is_woken_ = false;
    next_due_.reset();
    lock.unlock();
    const Result<void> outcome = without_exceptions([&] -> Result<void> {
      if (polls) return poll();
      if (follows_changes) CARBON_TRY(search(after_changes_));
      return start_due();
    });
    if (polls) observer_("scheduler", outcome.has_value());
    const std::string failure = outcome ? "" : outcome.error().message;
    if (std::exchange(last_failure, failure) != failure && !outcome) log::error("Cannot look for jobs: " + failure);
    lock.lock();
  }
}

Result<void> Runner::poll() {
  CARBON_TRY(search(every_poll_));
  return start_due();
}

Result<void> Runner::search(const Search& finders) {
  CARBON_ASSIGN(const std::vector<Search::Lapse> lapses, finders.run(database_, clock_.now_ms()));
  const std::vector<LeasePtr> own = own_leases();
  for (const Search::Lapse& lapse : lapses) {
    if (std::ranges::contains(own, lapse.attempt, &Lease::attempt)) continue;
    CARBON_ASSIGN(std::optional<Job> job, find(database_, lapse.tenant, lapse.id));
    const Kind* const kind = job ? kind_named(job->kind) : nullptr;
    if (kind != nullptr)
      CARBON_TRY(
          Lease(states_, database_, *kind, *std::move(job), lapse.attempt).recover(lapse.lease_ms, clock_.now_ms()));
  }
  return {};
}

Result<void> Runner::start_due() {
  const std::int64_t now_ms = clock_.now_ms();
  CARBON_ASSIGN(const std::vector<Pending> pending, first_pending(database_, now_ms + poll_interval.count()));
  if (pending.empty()) return {};
  CARBON_ASSIGN(const catalog::StatePtr platform, states_.latest({}));
  const std::scoped_lock lock(mutex_);
  for (const Pending& job : pending) {
    const auto lane = lanes_.find(job.kind);  // it may be a later Carbon's
    if (lane == lanes_.end() || (lane->second.kind.stops_while_paused && platform->setup().settings.paused)) continue;
    if (job.due_ms <= now_ms) {
      submit(lane->second, job);
    } else {
      next_due_ =
          std::min(next_due_.value_or(Instant::max()), this_instant() + std::chrono::milliseconds(job.due_ms - now_ms));
    }
  }
  return {};
}

/// Under the mutex. The pool lets tenants take turns.
void Runner::submit(Lane& lane, const Pending& job) {
  std::set<Uuid>& submitted = lane.submitted[job.tenant];
  if (submitted.size() >= lane.kind.max_running_per_tenant || submitted.contains(job.id)) return;
  const auto work = [this, &lane, job] {
    const Result<bool> ran = without_exceptions([&] { return run(lane.kind, job); });
    if (!ran) log::error(fmt::format("Cannot run a job of the kind {}. {}", job.kind, ran.error().message));
    const std::scoped_lock lock(mutex_);
    lane.submitted[job.tenant].erase(job.id);
    if (lane.submitted[job.tenant].empty()) lane.submitted.erase(job.tenant);
    is_woken_ = is_woken_ || ran.value_or(false);
    wake_.notify_one();
  };
  if (lane.pool.submit(job.tenant.hex(), work)) submitted.insert(job.id);
}

Result<bool> Runner::has_store_for(const Kind& kind, const Pending& job) {
  if (kind.needs_store == NeedsStore::no) return true;
  CARBON_ASSIGN(const catalog::StatePtr platform, states_.latest({}));
  const catalog::TenantPtr tenant = platform->tenant(job.tenant);
  const std::string& name = kind.needs_store == NeedsStore::of_tenant && tenant ? tenant->storage : job.key;
  return name != storage::builtin_name || stores_.open(platform->setup(), name).has_value();
}

Result<bool> Runner::run(const Kind& kind, const Pending& job) {
  CARBON_ASSIGN(const bool can_run, has_store_for(kind, job));
  if (!can_run) return false;
  // Since it was seen to be due, it may have run, failed and been put off.
  CARBON_ASSIGN(const LeasePtr lease, take(kind, job.tenant, job.id, clock_.now_ms()));
  if (!lease) return true;
  const Result<Next> outcome = without_exceptions([&] {
    // It may have waited for a thread since the catalog was last seen not to be paused.
    return lease->verify().and_then([&] { return kind.run(*lease); });
  });
  CARBON_TRY(finish(*lease, outcome));
  return true;
}

Result<LeasePtr> Runner::take(const Kind& kind, TenantId tenant, Uuid id, std::int64_t due_ms) {
  CARBON_ASSIGN(LeasePtr lease, Lease::take(states_, database_, kind, tenant, id, clock_.now_ms(), due_ms));
  if (!lease) return nullptr;
  const std::scoped_lock lock(mutex_);
  if (is_stopped_) lease->stop(Lease::Stop::server_stopping);
  leases_.push_back(lease);
  return lease;
}

Result<LeasePtr> Runner::take(const Job& job) {
  CARBON_ASSIGN(LeasePtr lease, take(lanes_.at(job.kind).kind, job.tenant, job.id, INT64_MAX));
  if (!lease) return canceled("The job was canceled, or another replica has taken it");
  return lease;
}

Result<LeasePtr> Runner::hold(Job job) {
  job.due_ms = clock_.now_ms() + lease_ms;  // so that no scheduler takes it first
  CARBON_ASSIGN(const database::Rows queued, database_.write_returning(enqueue(std::move(job), clock_.now_ms())));
  return take(mapping().read(queued.at(0)));
}

Result<void> Runner::finish(const Lease& lease, const Result<Next>& outcome) {
  const bool has_failed = !outcome && lease.check() && !failed_with(outcome, ErrorKind::canceled);
  if (has_failed && lease.job.error != outcome.error().message) {
    log::error(fmt::format("The {} job {} of the tenant {} failed. {}", lease.job.kind, lease.job.id.text(),
                           lease.job.tenant.text(), outcome.error().message));
  }
  Result<void> stored = lease.finish(outcome, clock_.now_ms());
  observer_(lease.kind.name, !has_failed);
  waiters_.wake(lease.job.id);
  return stored;
}

std::vector<LeasePtr> Runner::own_leases() {
  const std::scoped_lock lock(mutex_);
  std::erase_if(leases_, [](const std::weak_ptr<Lease>& each) { return each.expired(); });
  std::vector<LeasePtr> own;
  for (const std::weak_ptr<Lease>& each : leases_) {
    if (LeasePtr lease = each.lock()) own.push_back(std::move(lease));
  }
  return own;
}

Result<void> Runner::send_heartbeats() {
  const std::vector<LeasePtr> own = own_leases();
  if (own.empty()) return {};
  CARBON_ASSIGN(const auto stored, read_leases(database_));
  CARBON_ASSIGN(const catalog::StatePtr platform, states_.latest({}));
  for (const LeasePtr& lease : own) {
    if (lease->kind.stops_while_paused && platform->setup().settings.paused) lease->stop(Lease::Stop::paused);
    const auto found = stored.find(lease->attempt());
    if (found == stored.end()) {
      lease->stop(Lease::Stop::lost);
    } else if (found->second <= clock_.now_ms() + lease_ms - renewal_ms) {
      // Each by itself, since a commit may be waiting for one of the rows while it holds another.
      CARBON_TRY(lease->renew(clock_.now_ms()));
    }
  }
  return {};
}

}  // namespace carbon::jobs
