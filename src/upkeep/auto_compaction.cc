#include "upkeep/auto_compaction.h"

#include "auth/maintenance.h"
#include "auth/view.h"
#include "base/codec.h"
#include "jobs/queue.h"
#include "upkeep/policies.h"
#include "upkeep/visit.h"

namespace carbon::upkeep {
namespace {

/// A table is looked at each time that its count of files passes a multiple of this.
constexpr std::int64_t files_between_looks = 20;
/// After this many quiet times, it no longer waits for its writers to pause.
constexpr std::int64_t longest_wait = 40;

Result<void> note_growth(const Options& options, catalog::Change& change, const catalog::TablePtr& before,
                         const catalog::Table& after, const ledger::Entry& entry) {
  const auto steps = [](const catalog::Facts& facts) {
    return (facts.files.value_or(0) / files_between_looks) + (facts.delete_files.value_or(0) / files_between_looks);
  };
  if (!entry.snapshot_id || after.is_fronted() || steps(after.facts) <= (before ? steps(before->facts) : 0)) return {};
  catalog::Draft& draft = change.draft();
  const jobs::Job job{.tenant = draft.tenant(),
                      .kind = compaction_kind,
                      .key = after.id.hex(),
                      .object = after.id,
                      .due_ms = draft.now_ms() + (options.compaction_quiet_seconds * 1000)};
  draft.write(jobs::enqueue(job, draft.now_ms()));
  return {};
}

Result<jobs::Next> compact_when_quiet(catalog::Catalog& catalog, sql::StatementRunner& statements,
                                      const Options& options, jobs::Lease& lease) {
  const jobs::Job& job = lease.job;
  CARBON_ASSIGN(const Policies policies, read_policies(catalog.database, job.tenant));
  CARBON_ASSIGN(const catalog::StatePtr state, catalog.states.latest(job.tenant));
  const catalog::TablePtr table = state->table(job.object);
  if (!table || table->stage != catalog::Stage::live) return std::nullopt;
  if (const Policy policy = policy_for(policies, *state, job.object, options); !policy.auto_compact || !policy.compact)
    return std::nullopt;
  const std::int64_t quiet_ms = options.compaction_quiet_seconds * 1000;
  const std::int64_t due_ms =
      std::min(table->facts.last_commit_ms + quiet_ms, job.created_ms + (longest_wait * quiet_ms));
  if (due_ms > catalog.clock.now_ms()) return due_ms;

  const auto look = [&] -> Result<OpenTable> {
    CARBON_ASSIGN(OpenTable opened, OpenTable::open(catalog, lease, options));
    opened.policy.expire_snapshots = opened.policy.remove_orphans = false;
    return opened;
  };
  Steps done;
  CARBON_TRY(visit(look, statements, true, done.steps));
  std::erase_if(done.steps, [](const ShownStep& step) { return step.outcome == Outcome::skipped; });
  CARBON_TRY(lease.report(json::write_object(done)));
  if (const std::optional<std::string> failure = failure_in(done.steps)) return unprocessable("{}", *failure);
  if (!std::ranges::contains(done.steps, Outcome::deferred, &ShownStep::outcome)) return std::nullopt;
  return catalog.clock.now_ms() + std::max<std::int64_t>(longest_wait * quiet_ms, 1000);
}

}  // namespace

void add_auto_compaction(catalog::Catalog& catalog, sql::StatementRunner& statements, const Options& options) {
  catalog.participants.emplace_back(std::bind_front(note_growth, std::cref(options)));
  catalog.jobs.add({.name = compaction_kind,
                    .run = [&](jobs::Lease& lease) { return compact_when_quiet(catalog, statements, options, lease); },
                    .max_running = options.max_running_upkeep,
                    .backoff = std::nullopt,
                    .resumes = false,
                    .needs_store = jobs::NeedsStore::of_tenant,
                    .rights = {{std::nullopt, access::Privilege::table_write_data}},
                    .history = 20});
}

}  // namespace carbon::upkeep
