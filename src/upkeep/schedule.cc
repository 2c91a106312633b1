#include "upkeep/schedule.h"

#include "upkeep/policies.h"
#include "upkeep/runs.h"

namespace carbon::upkeep {
namespace {

/// How long a new table, or one that was moved, may go unnoticed.
constexpr std::int64_t longest_pause_ms = 60'000;
/// After an interruption. Not at once, in case the run was what killed its server.
constexpr std::int64_t retry_ms = 600'000;
constexpr std::size_t max_queued_at_once = 1000;

/// When a table's last run ended, or now if it has not.
struct LastRuns {
  std::int64_t whole_ms = 0;  ///< of those that were not interrupted
  std::int64_t any_ms = 0;
};

Result<std::map<ObjectId, LastRuns>> last_runs(catalog::Catalog& catalog, TenantId tenant, std::int64_t now_ms) {
  const database::Statement select{
      "SELECT object_id, max(CASE WHEN state = 'interrupted' THEN 0 ELSE coalesce(ended_ms, $2) END),"
      " max(coalesce(ended_ms, $2)) FROM jobs WHERE tenant_id = $1 AND kind = 'upkeep' GROUP BY object_id",
      {tenant, now_ms}};
  CARBON_ASSIGN(const database::Rows rows, catalog.database.read(select));
  std::map<ObjectId, LastRuns> last;
  for (const database::Row& row : rows) last[row[0].id<ObjectId>()] = {row[1].integer(), row[2].integer()};
  return last;
}

Result<void> queue_runs(catalog::Draft& draft, std::span<const ObjectId> tables) {
  for (const ObjectId table : tables) {
    CARBON_ASSIGN(const auto requested,
                  jobs::find_unfinished(draft.transaction(), draft.tenant(), run_kind, table.hex()));
    if (!requested && draft.state().table(table))
      draft.write(jobs::enqueue({draft.tenant(), run_kind, table.hex(), table}, draft.now_ms()));
  }
  return {};
}

Result<jobs::Next> queue_due_runs(catalog::Catalog& catalog, const Options& options, TenantId tenant) {
  CARBON_ASSIGN(const Policies policies, read_policies(catalog.database, tenant));
  if (policies.empty()) return std::nullopt;
  CARBON_ASSIGN(const catalog::StatePtr state, catalog.states.latest(tenant));
  const std::int64_t now_ms = catalog.clock.now_ms();
  CARBON_ASSIGN(auto ends, last_runs(catalog, tenant, now_ms));
  std::int64_t next_ms = now_ms + longest_pause_ms;
  std::vector<ObjectId> due;
  state->scan_all_tables({}, [&](const catalog::TablePtr& table) {
    if (table->stage != catalog::Stage::live || table->kind != catalog::Kind::table) return true;
    const Policy policy = policy_for(policies, *state, table->id, options);
    if (!policy.enabled) return true;
    const std::int64_t interval_ms = policy.interval_seconds * 1000;
    const LastRuns last = ends[table->id];
    const std::int64_t due_ms =
        std::max(last.any_ms + std::min(interval_ms, retry_ms), last.whole_ms > 0 ? last.whole_ms + interval_ms : 0);
    if (due_ms <= now_ms) due.push_back(table->id);
    next_ms = std::min(next_ms, due_ms <= now_ms ? now_ms + interval_ms : due_ms);
    return due.size() < max_queued_at_once;
  });
  // In small changes, since each holds the tenant's lock.
  for (const auto some : due | std::views::chunk(50))
    CARBON_TRY(catalog.states.change(tenant, [&](catalog::Draft& draft) { return queue_runs(draft, some); }));
  return due.size() == max_queued_at_once ? now_ms : next_ms;
}

}  // namespace

void add_schedule(catalog::Catalog& catalog, const Options& options) {
  catalog.registry.add_table("upkeep_policies", {{catalog::Registry::any_object, "object_id"}});
  catalog.jobs.add({.name = schedule_kind,
                    .run = [&](jobs::Lease& lease) { return queue_due_runs(catalog, options, lease.job.tenant); },
                    .finders = {{"SELECT tenant_id, '' AS job_key FROM upkeep_policies"}}});
}

}  // namespace carbon::upkeep
