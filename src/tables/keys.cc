#include "tables/keys.h"

#include "auth/restrictions.h"
#include "base/text.h"

namespace carbon::catalog {
namespace {

/// A key dies with its parent, so none is given again once the profile has changed.
Uuid profile_version(const Context& context) {
  const ProfilePtr* profile = context.platform().setup().profiles.find(context.tenant().storage);
  return profile != nullptr ? (*profile)->version : Uuid{};
}

Result<KeyPtr> mint(const Context& context, const Table& table, storage::Access access) {
  Catalog& catalog = context.catalog();
  CARBON_ASSIGN(const storage::StorePtr store, context.store());
  const storage::KeyRequest request{.locations = table.locations,
                                    .access = access,
                                    .lifetime_s = catalog.options.key_seconds,
                                    .tenant = context.tenant().id.hex()};
  CARBON_ASSIGN(storage::StorageKey key, store->mint_key(request));
  catalog.access_log.record(context.tenant().id, {.principal = context.caller().name,
                                                  .acting_for = context.caller().acting_for(),
                                                  .action = access == storage::Access::write ? "key.write" : "key.read",
                                                  .target = table.target(),
                                                  .allowed = true,
                                                  .operation = context.caller().statement()});
  CARBON_TRY(catalog.access_log.flush());
  return std::make_shared<const VendedKey>(std::move(key), table.locations, profile_version(context),
                                           Uuid::random().hex(), access == storage::Access::write);
}

Result<View::Found> renew_reservation(const Context& context, ObjectId id) {
  return context.change<View::Found>([&](Change& change) -> Result<View::Found> {
    const TablePtr current = change.state().table(id);
    if (!current || (current->stage != Stage::staged && current->stage != Stage::live)) {
      return no_such(Kind::table, tenancy::table_id_text(id));
    }
    CARBON_ASSIGN(View::Found found, change.check_table(current, Privilege::table_read_data));
    if (current->stage == Stage::live) return found;
    Table renewed = *current;
    renewed.expires_ms = reservation_end_ms(context.catalog().options, change.draft().now_ms());
    change.draft().put(renewed);
    change.record({.type = "table.reservation-renewed", .object_id = renewed.id_text()});
    return found;
  });
}

}  // namespace

Result<KeyPtr> vend_key(const Context& context, const View::Found& found) {
  const Table& table = *found.table;
  if (table.kind != Kind::table || !found.held.has(Privilege::table_read_data)) return nullptr;
  const bool writes =
      found.held.has(Privilege::table_write_data) && (!table.is_materialized || context.caller().engine);
  Catalog& catalog = context.catalog();
  const std::string name = concat(context.tenant().id.raw(), context.caller().id().raw(), table.id.raw(),
                                  writes ? "w" : "r", table.location);
  KeyPtr vended = catalog.keys.find(name);
  const std::int64_t wanted_until_ms = catalog.clock.now_ms() + (catalog.options.key_seconds * 1000 * 2 / 3);
  if (vended && vended->key.expires_at_ms >= wanted_until_ms && vended->locations == table.locations &&
      vended->profile_version == profile_version(context)) {
    return vended;
  }

  if (context.blocking() == Blocking::never) return would_block("a new key has to be recorded");
  CARBON_ASSIGN(vended, mint(context, table, writes ? storage::Access::write : storage::Access::read));
  // The token holds the locations too, so twice its size covers the rest.
  catalog.keys.put(name, vended, 2 * vended->key.session_token.size());
  return vended;
}

Result<TableKey> refresh_key(const Context& context, const TableName& name) {
  CARBON_ASSIGN(const View view, context.view());
  const TablePtr live = view.resolve(name);
  if (live && applies_policies(context)) {
    const std::vector<LoadedTable> loaded = context.catalog().engine_operations.loaded_here(context.caller());
    const auto is_only_looked_up = [&](const LoadedTable& each) { return each.id != live->id || !each.with_key; };
    if (std::ranges::contains(loaded, LoadedTable{.id = live->id, .is_looked_up = true}) &&
        std::ranges::all_of(loaded, is_only_looked_up)) {
      CARBON_ASSIGN(KeyPtr key, vend_key(context, {live, {Privilege::table_read_data}}));
      return TableKey{live, std::move(key)};
    }
    if (view.is_restricted(live->id)) CARBON_TRY(check_applied(view, live->id));
  }
  const std::vector<TablePtr> staged = live ? std::vector<TablePtr>() : own_reservations(view, name);
  CARBON_ASSIGN(const View::Found found,
                staged.empty() ? view.find_readable(name) : renew_reservation(context, staged.front()->id));
  CARBON_ASSIGN(const Readable read, readable(view, found));
  CARBON_ASSIGN(KeyPtr key, vend_key(context, {read.table, read.held}));
  return TableKey{read.table, std::move(key)};
}

std::int64_t reservation_end_ms(const Options& options, std::int64_t now_ms) {
  return now_ms + std::max(options.reservation_seconds * 1000, options.key_horizon_ms());
}

std::vector<TablePtr> own_reservations(const View& view, const TableName& name) {
  std::vector<TablePtr> found;
  if (const auto id = tenancy::parse_table_id(name.leaf)) {
    if (TablePtr table = view.state().table(*id)) found.push_back(std::move(table));
  } else if (const NamespacePtr space = view.space_at(name.space)) {
    found = view.state().inactive_in(space->id);
    std::erase_if(found, [&](const TablePtr& table) { return table->name != name.leaf; });
  }
  std::erase_if(found, [&](const TablePtr& table) {
    return table->stage != Stage::staged || table->created_by != view.context().caller().id();
  });
  std::ranges::sort(found, std::greater(), &Table::created_ms);
  return found;
}

}  // namespace carbon::catalog
