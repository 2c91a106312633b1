#include "cutover/migration.h"

#include <thread>

#include "admin/tenants.h"
#include "auth/authentication.h"
#include "base/codec.h"
#include "cutover/migration_run.h"

namespace carbon::cutover {
namespace {

constexpr const char* migration_kind = "cutover";

/// Of a job's key, which ends in its id. Steps that hand tables over have their tenant there.
std::string key_prefix(const Migration& asked) {
  return asked.step == Step::apply || asked.step == Step::rollback ? asked.tenant + " " : "";
}

Result<void> check_tables(MigrationRun& run) {
  CARBON_ASSIGN(const auto tables, run.chosen_tables());
  std::size_t done = 0;
  for (const MigrationRun::Listed& table : tables) {
    CARBON_TRY(run.doing(fmt::format("Checking {} of {}: {}", ++done, tables.size(), dotted(table.name))));
    CARBON_TRY(run.note(dotted(table.name), run.request("cutover.check", [&](const Session& session) -> Result<void> {
      CARBON_TRY(settle(session, table.id));
      CARBON_ASSIGN(const std::optional<std::string> file, moved_since_cutover(session, table.id));
      if (file) run.moved.emplace_back(table.name.to_json()).as_object()["moved_to"] = *file;
      return {};
    })));
  }
  return {};
}

Result<void> forget_tables(MigrationRun& run) {
  CARBON_ASSIGN(const auto tables, run.chosen_tables());
  for (const MigrationRun::Listed& table : tables) {
    if (run.asked.tables.empty() && !table.is_fronted) continue;
    const Result<void> forgotten =
        run.request("cutover.forget", [&](const Session& session) { return forget_table(session, table.id); });
    CARBON_ASSIGN(const bool is_done, run.note(dotted(table.name), forgotten));
    if (is_done) run.count("forgotten");
  }
  return {};
}

/// A command that was killed leaves its job running, and a second one would race it for each table.
Result<void> await_earlier_handover(catalog::Catalog& catalog, const jobs::Lease& lease, MigrationRun& run) {
  if (key_prefix(run.asked).empty()) return {};
  const jobs::Job& own = lease.job;
  const database::Statement select{
      "SELECT id FROM jobs WHERE tenant_id = $1 AND kind = $2 AND ended_ms IS NULL AND job_key = $3 || id"
      " AND (created_ms, id) < ($4, $5) LIMIT 1",
      {own.tenant, own.kind, key_prefix(run.asked), own.created_ms, own.id}};
  while (true) {
    CARBON_TRY(lease.check());
    CARBON_ASSIGN(const database::Rows earlier, catalog.database.read(select));
    if (earlier.empty()) return {};
    CARBON_TRY(run.doing("Waiting for the job " + earlier[0][0].id<Uuid>().text()));
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
  }
}

Result<void> run_step(MigrationRun& run) {
  switch (run.asked.step) {
    case Step::front: return front_tables(run);
    case Step::apply: return cut_over_tables(run);
    case Step::rollback: return roll_back_tables(run);
    case Step::check: return check_tables(run);
    case Step::forget: return forget_tables(run);
    case Step::detach: break;
  }
  return detach_upstream(run);
}

Result<jobs::Next> migrate(catalog::Catalog& catalog, Front& front, jobs::Lease& lease) {
  MigrationRun run(catalog, front, lease, json::read_stored<Migration>(lease.job.input.at("request")));
  CARBON_TRY(await_earlier_handover(catalog, lease, run));
  const Result<void> outcome = without_exceptions([&] { return run_step(run); });
  CARBON_TRY(run.report());
  return jobs::done(outcome);
}

}  // namespace

Result<jobs::Job> start_migration(const Context& platform, const Migration& asked) {
  CARBON_TRY(catalog::as_manager(platform));

  if (asked.tenant.empty() && asked.mapping.empty()) return bad_request("Name a tenant, or give a mapping");
  if (!asked.mapping.empty() && asked.step != Step::front) return bad_request("Only the step front takes a mapping");
  jobs::Job job{.kind = migration_kind,
                .requested_by = platform.caller().name,
                .input = {{"request", json::write(asked)}, {"claims", catalog::stored_claims(platform.caller())}},
                .created_ms = platform.catalog().clock.now_ms()};
  job.key = key_prefix(asked) + job.id.hex();
  CARBON_TRY(platform.change([&](Change& change) -> Result<void> {
    change.draft().write(jobs::enqueue(job, job.created_ms));
    return {};
  }));
  platform.catalog().jobs.wake();
  return job;
}

void add_migrations(catalog::Catalog& catalog, Front& front) {
  catalog.jobs.add({.name = migration_kind,
                    .run = std::bind_front(migrate, std::ref(catalog), std::ref(front)),
                    .max_running = 16,
                    .max_running_per_tenant = 16,
                    .backoff = std::nullopt,
                    .resumes = false,
                    .stops_while_paused = false,
                    .rights = {{access::Privilege::tenant_manage, access::Privilege::tenant_manage}},
                    .history = 100});
}

}  // namespace carbon::cutover
