#include "upkeep/upgrade.h"

#include "auth/authentication.h"
#include "base/log.h"
#include "tables/load.h"
#include "upkeep/repair.h"

namespace carbon::upkeep {
namespace {

Result<void> look_at(catalog::Catalog& catalog, sql::StatementRunner& statements, const jobs::Lease& lease) {
  const TenantId tenant = lease.job.tenant;
  CARBON_ASSIGN(const catalog::StatePtr state, catalog.states.latest(tenant));
  CARBON_ASSIGN(const catalog::Context context,
                catalog::Context::as_stranger(catalog, catalog::system_caller(), tenant.text(), {"table.maintain"}));
  OpenTable opened{
      .context = context, .table = state->table(ObjectId::parse(lease.job.key).value()), .still_wanted = lease.guard()};
  if (!opened.table || opened.table->stage != catalog::Stage::live) return {};
  CARBON_ASSIGN(opened.stored, catalog.metadata.get(tenant, *opened.table, Blocking::allowed));
  CARBON_ASSIGN(opened.metadata, catalog::parsed_table(context, opened.stored));
  Step step;
  CARBON_TRY(repair(opened, statements, true, step).transform_error([&](Error error) {
    error.message.insert(0, opened.table->id_text() + " could not be checked or repaired, and is tried again later. ");
    return error;
  }));
  if (step.outcome == Outcome::done) {
    log::info("Repaired a table",
              {{"tenant", context.tenant().name}, {"table", opened.table->id_text()}, {"faults", step.message}});
  }
  return catalog.database.write(
      {{"DELETE FROM unchecked_tables WHERE tenant_id = $1 AND table_id = $2", {tenant, opened.table->id}}});
}

}  // namespace

void add_upgrade_repairs(catalog::Catalog& catalog, sql::StatementRunner& statements) {
  catalog.registry.add_table("unchecked_tables", {{"table", "table_id"}});
  catalog.jobs.add(
      {.name = "repairs",
       .run = [&](jobs::Lease& lease) { return jobs::done(look_at(catalog, statements, lease)); },
       .finders = {{"SELECT u.tenant_id, table_id AS job_key FROM unchecked_tables u"
                    " JOIN tables t ON t.tenant_id = u.tenant_id AND t.id = table_id WHERE stage = 'live'"}},
       .backoff = {{60'000, 600'000}},
       .needs_store = jobs::NeedsStore::of_tenant});
}

}  // namespace carbon::upkeep
