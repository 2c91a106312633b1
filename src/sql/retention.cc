#include "sql/retention.h"

namespace carbon::sql {
namespace {

Result<void> delete_result_files(catalog::Catalog& catalog, const jobs::Lease& lease) {
  const std::string& storage = lease.job.key;
  CARBON_ASSIGN(const catalog::StatePtr platform, catalog.states.latest({}));
  // Without its profile the files cannot be reached, and are forgotten.
  const bool reachable = storage == storage::builtin_name || platform->setup().profile(storage);
  CARBON_ASSIGN(const storage::StorePtr store, reachable ? catalog.stores.open(platform->setup(), storage) : nullptr);
  const database::Statement select{
      "SELECT tenant_id, id, result_location FROM statements WHERE result_expires_ms <= $1 AND result_storage = $2"
      " LIMIT 100",
      {catalog.clock.now_ms(), storage}};
  CARBON_ASSIGN(const database::Rows due, catalog.database.read(select));
  for (const database::Row& row : due) {
    CARBON_TRY(lease.check());
    if (store) CARBON_TRY(store->remove_all(row[2].text(), nullptr));
    CARBON_TRY(
        catalog.database.write({{"UPDATE statements SET manifest = NULL, result_bytes = 0, result_storage = NULL,"
                                 " result_location = NULL, result_expires_ms = NULL WHERE tenant_id = $1 AND id = $2",
                                 {row[0], row[1]}}}));
  }
  return {};
}

Result<void> delete_small_results(catalog::Catalog& catalog) {
  return catalog.database.write(
      {{"UPDATE statements SET manifest = NULL, small_result = NULL, result_expires_ms = NULL WHERE (tenant_id, id) IN"
        " (SELECT tenant_id, id FROM statements WHERE result_expires_ms <= $1 AND result_storage IS NULL LIMIT 5000)",
        {catalog.clock.now_ms()}}});
}

Result<void> forget_history(database::Database& database, std::int64_t before_ms) {
  return database.write(
      {{"DELETE FROM statements WHERE (tenant_id, id) IN (SELECT tenant_id, id FROM statements"
        " WHERE ended_ms < $1 AND result_expires_ms IS NULL LIMIT 5000)",
        {before_ms}}});
}

}  // namespace

void add_retention(catalog::Catalog& catalog, const Options& options) {
  // A row that names files stays until those are deleted. Those of a statement that was running wait for the second
  // clean-up of its tenant, since one may still be on its way to storage.
  catalog.registry.on_erase("tenant", "DELETE FROM statements WHERE tenant_id = $1 AND result_storage IS NULL");
  catalog.registry.on_erase("tenant",
                            "UPDATE statements SET ended_ms = 0, result_expires_ms ="
                            " CASE WHEN ended_ms IS NULL THEN 9000000000000000 ELSE 0 END WHERE tenant_id = $1");
  catalog.jobs.add(
      {.name = "results",
       .run =
           [&](jobs::Lease& lease) {
             return jobs::done(lease.job.key.empty() ? delete_small_results(catalog)
                                                     : delete_result_files(catalog, lease));
           },
       .finders = {jobs::Finder::each("coalesce(result_storage, '')", "statements WHERE result_expires_ms <= $1")},
       .max_running = 4,
       .max_running_per_tenant = 4,
       .needs_store = jobs::NeedsStore::named_by_key});
  const auto age_ms = [&] { return options.history_seconds * 1000; };
  catalog.jobs.add(
      {.name = "history",
       .run =
           [&catalog, age_ms](jobs::Lease&) {
             return jobs::done(forget_history(catalog.database, catalog.clock.now_ms() - age_ms()));
           },
       .finders = {jobs::Finder::any("statements WHERE ended_ms < $1 AND result_expires_ms IS NULL", age_ms)},
       .stops_while_paused = false});
}

}  // namespace carbon::sql
