#include "cutover/migration.h"

#include "admin/tenants.h"
#include "auth/authentication.h"
#include "cutover/migration_run.h"

namespace carbon::cutover {
namespace {

constexpr const char* migration_kind = "cutover";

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
  CARBON_ASSIGN(Migration asked,
                json::Fields::of(lease.job.input.at("request"), "the request").and_then(parse_migration));
  MigrationRun run(catalog, front, lease, std::move(asked));
  const Result<void> outcome = without_exceptions([&] { return run_step(run); });
  CARBON_TRY(run.report());
  return jobs::done(outcome);
}

}  // namespace

Result<jobs::Job> start_migration(const Context& platform, const json::Value& request) {
  CARBON_TRY(catalog::as_manager(platform));
  CARBON_ASSIGN(const Migration asked, json::Fields::of(request, "the request").and_then(parse_migration));
  if (asked.tenant.empty() && asked.mapping.empty()) return bad_request("Name a tenant, or give a mapping");
  if (!asked.mapping.empty() && asked.step != Step::front) return bad_request("Only the step front takes a mapping");
  jobs::Job job{.kind = migration_kind,
                .requested_by = platform.caller().name,
                .input = {{"request", request}, {"claims", catalog::stored_claims(platform.caller())}},
                .created_ms = platform.catalog().clock.now_ms()};
  job.key = job.id.hex();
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

Result<Migration> parse_migration(const json::Fields& fields) {
  Migration asked;
  CARBON_ASSIGN(const std::string step, fields.required<std::string>("step"));
  asked.step = step_names.parse(step).value();
  CARBON_ASSIGN(asked.tenant, fields.value_or<std::string>("tenant"));
  CARBON_ASSIGN(asked.tables, fields.value_or<std::vector<std::string>>("tables"));
  asked.keep = keep_names.parse(fields.value_or<std::string>("keep").value());
  CARBON_ASSIGN(asked.without_rollback, fields.value_or("without_rollback", false));
  if (fields.find("mapping") == nullptr) return asked;
  for (const json::Value& row : fields.find("mapping")->as_array()) {
    MappedTable& table =
        asked.mapping.emplace_back(std::string(row.at("place").as_string()), std::string(row.at("tenant").as_string()));
    table.linking = {Kind::table, name_in(row.at("source")).value(), name_in(row.at("as")).value()};
    if (row.as_object().contains("id")) table.linking.id = tenancy::parse_table_id(row.at("id").as_string());
    for (const json::Value& grant : row.at("grants").as_array()) {
      const auto& holder = *grant.as_object().begin();
      table.grants.emplace_back(catalog::SubjectName{identity::subject_types.parse(holder.key()).value(),
                                                     std::string(holder.value().as_string())},
                                access::parse_privilege(grant.at("privilege").as_string()).value());
    }
  }
  return asked;
}

}  // namespace carbon::cutover
