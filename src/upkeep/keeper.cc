#include "upkeep/keeper.h"

#include "base/log.h"
#include "catalog/maintenance.h"
#include "upkeep/health.h"
#include "upkeep/sizes.h"
#include "upkeep/upgrade.h"
#include "upkeep/visit.h"

namespace carbon::upkeep {
namespace {

constexpr std::size_t max_measured_snapshots = 50;

using access::Privilege;

/// Answers a survey that is dropped before it has run.
class Promise {
 public:
  explicit Promise(Keeper::Done done) : done_(std::move(done)) {}
  Promise(const Promise&) = delete;
  Promise& operator=(const Promise&) = delete;
  ~Promise() { keep(unavailable("The server is stopping, or too many of the tenant's tables are being looked at")); }

  void keep(Result<json::Object> findings) {
    if (done_) std::exchange(done_, nullptr)(std::move(findings));
  }

 private:
  Keeper::Done done_;
};

State state_after(const Result<void>& visited, const json::Array& steps) {
  if (visited) return failure_in(steps) ? State::failed : State::succeeded;
  if (failed_with(visited, ErrorKind::gone) || failed_with(visited, ErrorKind::no_such_table)) return State::canceled;
  return failed_with(visited, ErrorKind::unavailable) ? State::interrupted : State::failed;
}

}  // namespace

Keeper::Keeper(catalog::Catalog& catalog, sql::Junction& junction, const Options& options)
    : catalog_(catalog),
      junction_(junction),
      options_(options),
      runs_({.threads = options.max_running_upkeep, .threads_per_lane = 1, .waiting_per_lane = 1, .gives_way = true}),
      surveys_({.threads = 4, .threads_per_lane = 2, .waiting_per_lane = 32}) {}

void Keeper::stop() {
  stopping_ = true;
  runs_.stop();
  surveys_.stop();
}

Result<void> Keeper::check_running() const {
  if (stopping_) return unavailable("The server was stopped");
  return {};
}

void Keeper::survey(const catalog::Context& context, ObjectId table, Survey what, const Done& done) {
  const auto find = [this, context, table, what] -> Result<json::Object> {
    CARBON_ASSIGN(Site site,
                  Site::open(context, table, Privilege::table_read_data, options_, [this] { return check_running(); }));
    if (what == Survey::health) return health_of(site, !junction_.options().spark_url.empty());
    if (what != Survey::dry_run) return measure_sizes(site, what == Survey::size ? 1 : max_measured_snapshots);
    json::Array steps;
    CARBON_TRY(visit([&] { return site; }, junction_, false, steps));
    return json::Object{{"steps", steps}};
  };
  std::ignore = surveys_.submit(context.tenant().id.hex(), [find, promise = std::make_shared<Promise>(done)] {
    promise->keep(without_exceptions(find));
  });
}

Result<Site> Keeper::look(const Run& run, const Turn& turn) {
  const Guard still_wanted = [this, &turn] -> Result<void> {
    if (turn.is_lost) return gone("The run was canceled, or its lease was lost");
    return check_running();
  };
  CARBON_TRY(still_wanted());
  CARBON_ASSIGN(const catalog::Context context, catalog::as_maintenance(catalog_, run.tenant, run.id));
  if (context.platform().setup().settings.paused) return unavailable("The catalog was paused");
  Result<Site> site = Site::open(context, run.table, Privilege::table_write_data, options_, still_wanted);
  if (failed_with(site, ErrorKind::no_such_table)) {
    return no_such_table("The table has been dropped, or {} has no grant on it", catalog::maintenance_name);
  }
  if (site && !run.requested_by && !site->policy.enabled) return gone("Upkeep was switched off");
  return site;
}

/// Says whether there was a run.
Result<bool> Keeper::take_next(TenantId tenant, Turn& turn) {
  CARBON_ASSIGN(const catalog::StatePtr platform, catalog_.states.latest({}));
  const catalog::TenantPtr record = platform->tenant(tenant);
  // The built-in store's files are on one replica, so each takes only the stores that it can open.
  if (!record || platform->setup().settings.paused || !catalog_.stores.open(platform->setup(), record->storage))
    return false;
  CARBON_ASSIGN(std::optional<Run> run, claim_run(catalog_, tenant));
  if (!run) return false;
  {
    const std::scoped_lock lock(mutex_);
    turn.run = run->id;
  }
  std::size_t stored_steps = 0;
  const LookAgain look_again = [&] -> Result<Site> {
    if (std::exchange(stored_steps, run->steps.size()) < run->steps.size()) CARBON_TRY(store_run(catalog_, *run));
    return look(*run, turn);
  };
  const Result<void> visited = without_exceptions(
      [&] { return visit(look_again, junction_, true, run->steps).and_then([&] { return check_running(); }); });
  run->state = state_after(visited, run->steps);
  run->fault = visited ? failure_in(run->steps) : visited.error().message;
  if (run->state == State::failed) {
    log::error(fmt::format("The upkeep of {} in {} failed. {}", tenancy::table_id_text(run->table), record->name,
                           *run->fault));
  }
  CARBON_TRY(store_run(catalog_, *run));
  return true;
}

void Keeper::wake(TenantId tenant) {
  const auto turn = std::make_shared<Turn>();
  const auto work = [this, tenant, turn] {
    const Result<bool> ran = without_exceptions([&] { return take_next(tenant, *turn); });
    if (!ran) log::error("Upkeep failed. " + ran.error().message);
    {
      const std::scoped_lock lock(mutex_);
      turns_.erase(tenant);
    }
    // To the back of the queue, so that tenants take turns.
    if (ran.value_or(false)) wake(tenant);
  };
  const std::scoped_lock lock(mutex_);
  if (!turns_.contains(tenant) && runs_.submit(tenant.hex(), work)) turns_[tenant] = turn;
}

Result<void> Keeper::repair_after_upgrade() {
  if (catalog_.clock.now_ms() < next_repairs_ms_) return {};
  const Result<bool> left = repair_upgraded_tables(catalog_, junction_, [this] { return check_running(); });
  next_repairs_ms_ = left.value_or(true) ? catalog_.clock.now_ms() + 2000 : INT64_MAX;
  return left || stopping_ ? Result<void>() : Failure(left.error());
}

Result<void> Keeper::tend() {
  std::unique_lock lock(mutex_);
  std::vector<std::tuple<TenantId, OperationId, std::shared_ptr<Turn>>> running;
  for (const auto& [tenant, turn] : turns_) {
    if (turn->run) running.emplace_back(tenant, *turn->run, turn);
  }
  lock.unlock();
  for (const auto& [tenant, run, turn] : running) {
    CARBON_ASSIGN(const bool is_ours, vouch_for(catalog_, tenant, run));
    if (!is_ours) turn->is_lost = true;
  }
  CARBON_ASSIGN(const std::set<TenantId> waiting, review_runs(catalog_));
  for (const TenantId tenant : waiting) wake(tenant);
  return {};
}

}  // namespace carbon::upkeep
