#include "mirror/refresher.h"

#include "auth/authentication.h"
#include "mirror/statement.h"

namespace carbon::mirror {
namespace {

using access::Privilege;

jobs::Job job_for(const catalog::Draft& draft, const catalog::Foreign& connection, const catalog::Path& coordinate,
                  bool with_details) {
  return {.tenant = draft.tenant(),
          .kind = refresh_kind,
          .key = connection.id.hex(),
          .object = connection.id,
          .input = {{"coordinate", json::to_array(coordinate)}, {"details", with_details}},
          .created_ms = draft.now_ms()};
}

Run run_of(const jobs::Job& job) {
  return {job.id,
          job.object,
          json::strings_in(job.input.at("coordinate")),
          job.input.at("details").as_bool(),
          job.requested_by.value_or(catalog::system_caller().name),
          job.created_ms};
}

Result<jobs::Job> request_refresh(const catalog::Context& context, const catalog::Path& coordinate, bool with_details,
                                  std::int64_t delay_ms) {
  return context.change<jobs::Job>([&](catalog::Change& change) -> Result<jobs::Job> {
    CARBON_ASSIGN(const catalog::ForeignPtr connection,
                  change.find_foreign({coordinate.front()}, Privilege::connection_manage));
    jobs::Job job = job_for(change.draft(), *connection, coordinate, with_details);
    job.requested_by = context.caller().name;
    job.input["claims"] = catalog::stored_claims(context.caller());
    job.due_ms = job.created_ms + delay_ms;
    CARBON_TRY(begin_run(change.draft(), run_of(job), job));
    return job;
  });
}

/// The job has the run's own words for a failure, which only managers see.
Result<jobs::Next> as_outcome(const Result<void>& refreshed, const Run& run) {
  if (refreshed || failed_with(refreshed, ErrorKind::canceled)) return jobs::done(refreshed);
  return unprocessable("{}", run.error);
}

Result<jobs::Next> run_refresh(catalog::Catalog& catalog, const jobs::Lease& lease) {
  const json::Value* claims = lease.job.input.if_contains("claims");
  CARBON_ASSIGN(const identity::Caller caller, claims != nullptr
                                                   ? catalog::authenticate_stored(catalog, claims->as_string(), "api")
                                                   : catalog::system_caller());
  Run run = run_of(lease.job);
  return as_outcome(refresh(catalog, lease, caller, run, lease.guard()), run);
}

Result<void> start_scheduled(catalog::Draft& draft, ObjectId id) {
  const catalog::ForeignPtr connection = draft.state().foreign(id);
  CARBON_ASSIGN(const std::optional<bool> with_details, advance_schedule(draft, id));
  if (!connection || !with_details) return {};
  const jobs::Job job = job_for(draft, *connection, {connection->name}, *with_details);
  return begin_run(draft, run_of(job), job);
}

}  // namespace

void add_refresher(catalog::Catalog& catalog) {
  catalog.registry.add_table("mirror_databases", {{"foreign", "connection_id"}});
  catalog.registry.add_table("mirror_schemas", {{"foreign", "id"}});
  catalog.registry.add_table("mirror_tables", {{"foreign", "id"}});
  catalog.registry.add_table("mirror_columns", {{"foreign", "table_id"}});
  catalog.registry.add_table("mirror_keys", {{"foreign", "table_id"}});
  catalog.jobs.add({.name = refresh_kind,
                    .run = std::bind_front(run_refresh, std::ref(catalog)),
                    .max_running = 256,
                    .max_running_per_tenant = 100,
                    .backoff = std::nullopt,
                    .resumes = false,
                    .stops_while_paused = false,
                    .rights = {{Privilege::connection_manage, Privilege::connection_manage}},
                    .history = 20});
  const auto schedule = [&](jobs::Lease& lease) -> Result<jobs::Next> {
    const Result<void> started = catalog.states.change(lease.job.tenant, [&](catalog::Draft& draft) {
      return start_scheduled(draft, ObjectId::parse(lease.job.key).value());
    });
    return failed_with(started, ErrorKind::already_exists) ? catalog.clock.now_ms() + 1000 : jobs::done(started);
  };
  catalog.jobs.add({.name = "mirrors",
                    .run = schedule,
                    .finders = {{"SELECT tenant_id, connection_id AS job_key FROM mirror_databases"
                                 " WHERE names_due_ms <= $1 OR details_due_ms <= $1"}}});
}

Result<Run> start_refresh(const catalog::Context& context, const catalog::Path& coordinate, bool with_details) {
  CARBON_ASSIGN(const jobs::Job job, request_refresh(context, coordinate, with_details, 0));
  context.catalog().jobs.wake();
  return run_of(job);
}

Result<std::string> run_refresh_statement(const catalog::Context& context, sql::Reader& reader,
                                          const Guard& still_wanted) {
  CARBON_ASSIGN(const RefreshStatement asked, parse_refresh(reader));
  // It runs here, so that its ledger entries are the statement's. The delay keeps the scheduler from taking it.
  CARBON_ASSIGN(const jobs::Job job, request_refresh(context, asked.coordinate, asked.with_details, jobs::lease_ms));
  jobs::Runner& runner = context.catalog().jobs;
  CARBON_ASSIGN(const jobs::LeasePtr lease, runner.take(job));
  Run run = run_of(job);
  const Result<void> refreshed = refresh(context.catalog(), *lease, context.caller(), run, still_wanted);
  CARBON_TRY(runner.finish(*lease, as_outcome(refreshed, run)));
  CARBON_TRY(refreshed);
  return fmt::format(
      "SELECT {} AS tables, {} AS new_at_origin, {} AS changed_at_origin, {} AS gone_at_origin, {} AS unseen",
      run.tables, run.added, run.changed, run.gone, run.unseen);
}

}  // namespace carbon::mirror
