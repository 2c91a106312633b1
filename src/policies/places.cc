#include "policies/places.h"

#include <algorithm>

#define UNUSED_PLACE                                                                                           \
  " expires_ms IS NULL AND id NOT IN (SELECT id FROM projections) AND id NOT IN (SELECT place_id FROM demands" \
  " WHERE place_id IS NOT NULL)"

namespace carbon::policies {
namespace {

Result<void> sweep_places(catalog::Catalog& catalog, jobs::Lease& lease) {
  const std::string& storage = lease.job.key;
  const std::int64_t now_ms = catalog.clock.now_ms();
  CARBON_TRY(
      catalog.database.write({{"UPDATE projection_places SET expires_ms = $1 WHERE storage = $2 AND" UNUSED_PLACE,
                               {now_ms + catalog.options.key_horizon_ms(), storage}}}));
  const database::Statement select{
      "SELECT tenant_id, id, location FROM projection_places WHERE expires_ms <= $1 AND storage = $2 LIMIT 1000",
      {now_ms, storage}};
  CARBON_ASSIGN(const database::Rows due, catalog.database.read(select));
  CARBON_ASSIGN(const catalog::StatePtr platform, catalog.states.latest({}));
  // Without its profile the files cannot be reached, and are forgotten.
  const bool reachable = storage == storage::builtin_name || platform->setup().profile(storage);
  CARBON_ASSIGN(const storage::StorePtr store, reachable ? catalog.stores.open(platform->setup(), storage) : nullptr);
  Result<void> outcome;
  for (const database::Row& row : due) {
    CARBON_TRY(lease.verify());
    if (Result<void> removed = store ? store->remove_all(row[2].text(), lease.guard()) : Result<void>(); !removed) {
      outcome = std::move(removed);
      continue;
    }
    CARBON_TRY(
        catalog.database.write({{"DELETE FROM table_metadata WHERE tenant_id = $1 AND table_id = $2", {row[0], row[1]}},
                                {"DELETE FROM projection_places WHERE tenant_id = $1 AND id = $2", {row[0], row[1]}}}));
  }
  return outcome;
}

}  // namespace

Result<Place> claim_place(const catalog::Context& context, const Attempt& attempt) {
  const catalog::Tenant& tenant = context.tenant();
  const auto id = ObjectId::random();
  Place place{id, tenant.coordinates().projections(context.address().bucket) + '/' + id.hex()};
  CARBON_TRY(context.catalog().database.write(
      {{"INSERT INTO projection_places (tenant_id, id, storage, location, bytes) VALUES ($1, $2, $3, $4, 0)",
        {tenant.id, id, tenant.storage, place.location}},
       attempt.hold(id)}));
  return place;
}

Result<Contents> measure(const catalog::Context& context, const Place& place) {
  CARBON_ASSIGN(const storage::StorePtr store, context.store());
  Contents found;
  CARBON_TRY(store->walk(place.location, [&](const std::vector<storage::FileInfo>& files) {
    for (const storage::FileInfo& each : files) {
      found.files.insert(each.file);
      found.bytes += each.bytes;
      if (!each.file.starts_with(place.location + "/metadata/")) found.data_bytes += each.bytes;
    }
    return Result<void>();
  }));
  CARBON_TRY(
      context.catalog().database.write({{"UPDATE projection_places SET bytes = $3 WHERE tenant_id = $1 AND id = $2",
                                         {context.tenant().id, place.id, found.bytes}}}));
  return found;
}

Result<void> give_up(const catalog::Context& context, const Place& place) {
  return context.catalog().database.write(
      {{"UPDATE projection_places SET expires_ms = 0 WHERE tenant_id = $1 AND id = $2",
        {context.tenant().id, place.id}}});
}

Result<void> restore(const catalog::Context& context, const Place& place, const Contents& before) {
  CARBON_ASSIGN(const storage::StorePtr store, context.store());
  CARBON_ASSIGN(const Contents now, measure(context, place));
  for (const std::string& file : now.files) {
    if (!before.files.contains(file)) CARBON_TRY(store->remove(file));
  }
  CARBON_TRY(measure(context, place));
  return {};
}

Failure over_quota(const Options& options) {
  return too_large("The tenant's projections would be too large: the limit max_tenant_projection_bytes is {}",
                   options.max_tenant_projection_bytes);
}

Result<void> make_room(catalog::Draft& draft, const Place& place, const BuildKey& key, const Options& options,
                       std::int64_t key_horizon_ms) {
  const std::array<database::Statement, 2> selects{
      {{"SELECT id, bytes FROM projection_places WHERE tenant_id = $1 AND coalesce(expires_ms, $2) >= $2",
        {key.tenant, draft.now_ms()}},
       {"SELECT table_id, digest, used_ms, place_id FROM demands WHERE tenant_id = $1", {key.tenant}}}};
  CARBON_ASSIGN(const std::vector<database::Rows> found, draft.transaction().run_all(selects));
  std::map<ObjectId, std::int64_t> used_ms;
  for (const database::Row& row : found[1]) {
    const ProjectionPtr served = projections().named(draft.state(), row[0].id<ObjectId>(), row[1].text());
    if (served && (served->shown->id != key.table || served->key != key.digest)) used_ms[served->id] = row[2].integer();
    if (!row[3].is_null()) used_ms[row[3].id<ObjectId>()] = INT64_MAX;
  }
  std::int64_t total = 0;
  std::vector<std::tuple<std::int64_t, ObjectId, std::int64_t>> oldest_first;
  for (const database::Row& row : found[0]) {
    total += row[1].integer();
    oldest_first.emplace_back(used_ms[row[0].id<ObjectId>()], row[0].id<ObjectId>(), row[1].integer());
  }
  if (!std::ranges::contains(std::views::elements<1>(oldest_first), place.id))
    return commit_failed("Its place has been given up");
  std::ranges::sort(oldest_first);
  for (const auto& [last_ms, id, bytes] : oldest_first) {
    if (total <= options.max_tenant_projection_bytes || last_ms > draft.now_ms() - key_horizon_ms) break;
    if (const ProjectionPtr idle = projections().find(draft.state(), id); idle && last_ms > 0)
      withdraw(draft, {key.tenant, idle->shown->id, idle->key}, "quota");
    draft.write({"UPDATE projection_places SET expires_ms = 0 WHERE tenant_id = $1 AND id = $2", {key.tenant, id}});
    total -= bytes;
  }
  if (total > options.max_tenant_projection_bytes) return over_quota(options);
  draft.write(
      {"UPDATE projection_places SET expires_ms = NULL WHERE tenant_id = $1 AND id = $2", {key.tenant, place.id}});
  return {};
}

void add_place_sweep(catalog::Catalog& catalog) {
  catalog.registry.on_erase("tenant", "UPDATE projection_places SET expires_ms = 0 WHERE tenant_id = $1");
  catalog.jobs.add(
      {.name = "projection-files",
       .run = [&](jobs::Lease& lease) { return jobs::done(sweep_places(catalog, lease)); },
       .finders = {jobs::Finder::each("storage", "projection_places WHERE expires_ms <= $1 OR" UNUSED_PLACE)},
       .max_running = 4,
       .max_running_per_tenant = 4,
       .needs_store = jobs::NeedsStore::named_by_key});
}

Result<void> forget_projections(const catalog::Context& context, ObjectId table, const Guard& still_wanted) {
  const catalog::Tenant& tenant = context.tenant();

  CARBON_TRY(context.catalog().states.change(tenant.id, [&](catalog::Draft& draft) -> Result<void> {
    withdraw_all(draft, table, "erasure");
    return {};
  }));
  const database::Statement select{
      "SELECT id, location FROM projection_places WHERE tenant_id = $1 AND storage = $2"
      " AND (expires_ms IS NOT NULL OR" UNUSED_PLACE ")",
      {tenant.id, tenant.storage}};
  CARBON_ASSIGN(const database::Rows unused, context.catalog().database.read(select));
  CARBON_ASSIGN(const storage::StorePtr store, context.store());
  for (const database::Row& row : unused) {
    CARBON_TRY(store->remove_all(row[1].text(), still_wanted));
  }
  return {};
}

}  // namespace carbon::policies
