#include "quality/checker.h"

#include "quality/judge.h"

namespace carbon::quality {
namespace {

constexpr const char* checks_kind = "checks";
constexpr std::int64_t max_postponements = 30;
/// Otherwise a cancellation would also end the watch on a table's freshness.
constexpr std::int64_t restart_ms = 10LL * 60'000;

Result<void> queue_after_commit(std::int64_t delay_ms, catalog::Change& change, const catalog::TablePtr& before,
                                const catalog::Table& after, const ledger::Entry&) {
  if (!before || basis_of(*before) == basis_of(after)) return {};
  catalog::Draft& draft = change.draft();
  draft.write(jobs::enqueue_each(draft.tenant(), checks_kind,
                                 "SELECT id AS job_key, id AS object_id, $2 + $6 AS due_ms, $2 + $7 AS deadline_ms FROM"
                                 " (SELECT table_id AS id FROM checks WHERE tenant_id = $1 AND table_id = $5"
                                 " UNION SELECT table_id FROM checks WHERE tenant_id = $1 AND parent_id = $5) checked",
                                 {after.id, delay_ms, max_postponements * delay_ms}, draft.now_ms()));
  return {};
}

/// A replica of a release up to schema 12 queues checks in `check_queue`, and may leave some when it is replaced.
Result<jobs::Next> adopt_queued(catalog::Catalog& catalog, const jobs::Lease& lease) {
  const jobs::Job& job = lease.job;
  return jobs::done(catalog.database.write(
      {jobs::enqueue({job.tenant, checks_kind, job.key, ObjectId::parse(job.key).value()}, catalog.clock.now_ms()),
       {"DELETE FROM check_queue WHERE tenant_id = $1 AND table_id = $2", {job.tenant, job.key}}}));
}

Result<jobs::Next> run_checks(catalog::Catalog& catalog, sql::StatementRunner& statements,
                              iceberg::ManifestCache& cache, const Options& options, const jobs::Lease& lease) {
  const TenantId tenant = lease.job.tenant;
  const ObjectId table = lease.job.object;
  const json::Value* forced = lease.job.input.if_contains("forced_seq");
  const std::int64_t forced_seq = forced != nullptr ? forced->as_int64() : 0;  // verdicts up to it are made again
  CARBON_ASSIGN(const catalog::StatePtr state, catalog.states.latest(tenant));
  const Judge judge{catalog, statements, cache, tenant, state, lease.guard()};
  const auto is_live = [&](const catalog::State& in) {
    return in.table(table) && in.table(table)->stage == catalog::Stage::live;
  };
  if (!is_live(*state)) return std::nullopt;
  CARBON_ASSIGN(const std::vector<Check> checks, read_checks(catalog.database, tenant, table));
  std::optional<std::int64_t> next_ms;
  const auto look_again_at = [&](std::int64_t time_ms) { next_ms = std::min(next_ms.value_or(INT64_MAX), time_ms); };
  for (const Check& check : checks) {
    const std::int64_t retry_ms = catalog.clock.now_ms() + (options.check_retry_seconds * 1000);
    CARBON_TRY(lease.check());
    const Verdict* known = check.current(*state, catalog.clock.now_ms());
    if (known != nullptr && known->seq <= forced_seq) known = nullptr;
    const bool stands = known != nullptr && known->outcome != Outcome::could_not_run;
    CARBON_ASSIGN(const Verdict verdict, stands ? *known : judge.run(check));
    if (verdict.until_ms) look_again_at(*verdict.until_ms);
    if (verdict.outcome == Outcome::could_not_run) look_again_at(retry_ms);
    if (known != nullptr && known->outcome == verdict.outcome) continue;
    CARBON_TRY(catalog.states.change(tenant, [&](catalog::Draft& draft) -> Result<void> {
      CARBON_TRY(lease.confirm(draft));
      return is_live(draft.state()) ? store_verdict(draft, check, verdict) : canceled("The table has been dropped");
    }));
  }
  return next_ms;
}

}  // namespace

void add_checker(catalog::Catalog& catalog, sql::StatementRunner& statements, iceberg::ManifestCache& cache,
                 const Options& options) {
  catalog.registry.add_table("checks", {{"table", "table_id"}});
  catalog.registry.add_table("verdicts", {{"table", "table_id"}});
  catalog.registry.add_table("tier_rules");
  catalog.registry.add_table("check_queue", {{"table", "table_id"}});  // written up to schema 12
  catalog.participants.emplace_back(std::bind_front(queue_after_commit, options.check_delay_ms));
  const auto run = [&, options](jobs::Lease& lease) -> Result<jobs::Next> {
    Result<jobs::Next> next = run_checks(catalog, statements, cache, options, lease);
    const bool has_moved_on = failed_with(next, ErrorKind::commit_failed);
    return has_moved_on ? catalog.clock.now_ms() + options.check_delay_ms : next;
  };
  catalog.jobs.add({.name = checks_kind,
                    .run = run,
                    .max_running = options.max_running_checks,
                    .max_running_per_tenant = (options.max_running_checks + 1) / 2,
                    .stops_while_paused = false,
                    .needs_store = jobs::NeedsStore::of_tenant,
                    .restart_ms = restart_ms,
                    .rights = {{std::nullopt, access::Privilege::table_write_properties}},
                    .history = 5});
  catalog.jobs.add({.name = "check-queue",
                    .run = std::bind_front(adopt_queued, std::ref(catalog)),
                    .finders = {{"SELECT tenant_id, table_id AS job_key FROM check_queue"}},
                    .stops_while_paused = false});
}

void queue_now(catalog::Change& change, ObjectId table, Again again) {
  catalog::Draft& draft = change.draft();
  jobs::Job job{draft.tenant(), checks_kind, table.hex(), table, change.context().caller().name};
  if (again == Again::yes) job.input["forced_seq"] = draft.state().revision.seq;
  draft.write(jobs::enqueue(std::move(job), draft.now_ms()));
}

Result<bool> is_queued(catalog::Catalog& catalog, TenantId tenant, ObjectId table) {
  CARBON_ASSIGN(const auto job, jobs::find_unfinished(catalog.database, tenant, checks_kind, table.hex()));
  return job && (job->started_ms || job->deadline_ms);
}

}  // namespace carbon::quality
