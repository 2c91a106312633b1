#include "upkeep/upgrade.h"

#include "base/log.h"
#include "catalog/authentication.h"
#include "catalog/load.h"
#include "upkeep/repair.h"

namespace carbon::upkeep {
namespace {

constexpr std::int64_t pause_after_failure_ms = 600'000;

/// Gives whether the table needs no other look.
Result<bool> look_at(catalog::Catalog& catalog, sql::Junction& junction, const catalog::Tenant& tenant, ObjectId id,
                     const Guard& still_wanted) {
  CARBON_ASSIGN(const catalog::StatePtr state, catalog.states.latest(tenant.id));
  CARBON_ASSIGN(const catalog::Context context,
                catalog::Context::as_stranger(catalog, catalog::system_caller(), tenant.name, {"table.maintain"}));
  Site site{.context = context, .table = state->table(id), .still_wanted = still_wanted};
  if (!site.table) return true;
  if (site.table->stage != catalog::Stage::live || !context.store()) return false;
  CARBON_ASSIGN(site.stored, catalog.metadata.get(tenant.id, *site.table, Blocking::allowed));
  CARBON_ASSIGN(site.metadata, catalog::parsed_table(context, site.stored));
  Step step;
  CARBON_TRY(repair(site, junction, true, step));
  if (step.outcome == Outcome::done)
    log::info("Repaired a table",
              {{"tenant", tenant.name}, {"table", site.table->id_text()}, {"faults", step.message}});
  return true;
}

}  // namespace

Result<bool> repair_upgraded_tables(catalog::Catalog& catalog, sql::Junction& junction, const Guard& still_wanted) {
  CARBON_ASSIGN(const database::Rows rows,
                catalog.database.read({"SELECT tenant_id, table_id, due_ms FROM unchecked_tables"}));
  for (const database::Row& row : rows) {
    CARBON_TRY(still_wanted());
    CARBON_ASSIGN(const catalog::StatePtr platform, catalog.states.latest({}));
    if (platform->setup().settings.paused) break;
    if (row[2].integer() > catalog.clock.now_ms()) continue;
    const catalog::TenantPtr tenant = platform->tenant(row[0].id<TenantId>());
    const auto table = row[1].id<ObjectId>();
    const Result<bool> is_done = tenant ? look_at(catalog, junction, *tenant, table, still_wanted) : true;
    CARBON_TRY(still_wanted());
    if (!is_done) {
      log::error(fmt::format("{} in {} could not be checked or repaired, and is tried again later. {}",
                             tenancy::table_id_text(table), tenant->name, is_done.error().message));
      CARBON_TRY(
          catalog.database.write({{"UPDATE unchecked_tables SET due_ms = $3 WHERE tenant_id = $1 AND table_id = $2",
                                   {row[0], row[1], catalog.clock.now_ms() + pause_after_failure_ms}}}));
    } else if (*is_done) {
      CARBON_TRY(catalog.database.write(
          {{"DELETE FROM unchecked_tables WHERE tenant_id = $1 AND table_id = $2", {row[0], row[1]}}}));
    }
  }
  return !rows.empty();
}

}  // namespace carbon::upkeep
