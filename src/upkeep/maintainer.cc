#include "upkeep/maintainer.h"

#include "base/codec.h"
#include "base/log.h"
#include "upkeep/auto_compaction.h"
#include "upkeep/health.h"
#include "upkeep/schedule.h"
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
  explicit Promise(Maintainer::Done done) : done_(std::move(done)) {}
  Promise(const Promise&) = delete;
  Promise& operator=(const Promise&) = delete;
  ~Promise() { keep(unavailable("The server is stopping, or too many of the tenant's tables are being looked at")); }

  void keep(Result<json::Object> findings) {
    if (done_) std::exchange(done_, nullptr)(std::move(findings));
  }

 private:
  Maintainer::Done done_;
};

}  // namespace

Maintainer::Maintainer(catalog::Catalog& catalog, sql::StatementRunner& statements, const Options& options)
    : catalog_(catalog),
      statements_(statements),
      options_(options),
      surveys_({.threads = 4, .threads_per_lane = 2, .waiting_per_lane = 32}) {
  add_schedule(catalog, options_);
  add_auto_compaction(catalog, statements, options_);
  add_upgrade_repairs(catalog, statements);
  catalog.registry.add_table("upkeep_runs", {{"table", "table_id"}});  // written up to schema 12
  catalog.jobs.add({.name = run_kind,
                    .run = [this](jobs::Lease& lease) { return jobs::done(run(lease)); },
                    .max_running = options.max_running_upkeep,
                    .backoff = std::nullopt,
                    .resumes = false,
                    .needs_store = jobs::NeedsStore::of_tenant,
                    .rights = {{std::nullopt, Privilege::table_write_data}},
                    .history = 100});
}

void Maintainer::stop() {
  stopping_ = true;

  surveys_.stop();
}

Result<void> Maintainer::check_running() const {
  if (stopping_) return unavailable("The server was stopped");
  return {};
}

void Maintainer::survey(const catalog::Context& context, ObjectId table, Survey what, const Done& done) {
  const auto find = [this, context, table, what] -> Result<json::Object> {
    CARBON_ASSIGN(OpenTable opened, OpenTable::open(context, table, Privilege::table_read_data, options_,
                                                    [this] { return check_running(); }));
    if (what == Survey::health) return health_of(opened).transform(json::write_object<Health>);
    if (what != Survey::dry_run)
      return measure_sizes(opened, what == Survey::size ? 1 : max_measured_snapshots)
          .transform(json::write_object<Sizes>);
    std::vector<ShownStep> steps;
    CARBON_TRY(visit([&] { return opened; }, statements_, false, steps));
    return json::write_object(Steps{steps});
  };
  std::ignore = surveys_.submit(context.tenant().id.hex(), [find, promise = std::make_shared<Promise>(done)] {
    promise->keep(without_exceptions(find));
  });
}

Result<OpenTable> Maintainer::look(jobs::Lease& lease) {
  CARBON_ASSIGN(OpenTable opened, OpenTable::open(catalog_, lease, options_));
  if (!lease.job.requested_by && !opened.policy.enabled) return canceled("Upkeep was switched off");
  return opened;
}

Result<void> Maintainer::run(jobs::Lease& lease) {
  std::vector<ShownStep> steps;
  std::size_t reported = 0;
  const auto report = [&] {
    return std::exchange(reported, steps.size()) < steps.size() ? lease.report(json::write_object(Steps{steps}))
                                                                : Result<void>();
  };
  const Result<void> visited = without_exceptions(
      [&] { return visit([&] { return report().and_then([&] { return look(lease); }); }, statements_, true, steps); });
  CARBON_TRY(report());
  CARBON_TRY(visited);
  CARBON_TRY(lease.check());
  if (const std::optional<std::string> failure = failure_in(steps)) return unprocessable("{}", *failure);
  return {};
}

}  // namespace carbon::upkeep
