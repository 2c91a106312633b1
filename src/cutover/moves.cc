#include "cutover/moves.h"

#include "cutover/discovery.h"
#include "cutover/handover.h"
#include "cutover/hold.h"
#include "cutover/safe_drop.h"

namespace carbon::cutover {
namespace {

Result<void> drop_at_upstream(const Site& site, const Table& table) {
  CARBON_ASSIGN(const storage::StorePtr store, site.context.store());
  // Many catalogs delete a view's metadata file with the view.
  const bool is_watched = table.kind == Kind::table && store->exists(table.metadata_file).value_or(false);
  CARBON_TRY(site.upstream->drop(table.kind, source_of(table)));
  return is_watched ? check_files_kept(site, table, source_of(table)) : Result<void>();
}

/// `to` is nothing for a drop.
Result<void> move_at_upstream(const Site& site, const Table& table, const std::optional<TableName>& to,
                              const Edit& edit) {
  if (to) CARBON_TRY(free_name(site, *to));
  if (!to) CARBON_TRY(check_drop_keeps_files(site, "Cut it over first, or drop it there if its files may go too"));
  Hold hold(site);
  CARBON_TRY(hold.begin(table));
  CARBON_TRY(hold.drain());  // while it is held, one that the upstream has lost is no failure
  // The name may stand for another table by now, which is not the caller's to drop.
  CARBON_ASSIGN(const std::optional<Entry> entry, site.upstream->load(table.kind, source_of(table)));
  if (entry && catalog::uuid_of(entry->metadata) == table.uuid) {
    CARBON_TRY(to ? site.upstream->rename(table.kind, source_of(table), *to) : drop_at_upstream(site, *hold.table()));
  }
  const Result<void> moved = site.context.change([&](Change& change) -> Result<void> {
    CARBON_TRY(edit(change));
    if (to) Hold::hand(change, table.id, {.space = to->space, .name = to->leaf});
    return {};
  });
  if (moved) return moved;
  return outcome_unknown("The {} has made the change, but Carbon has not: {}", site.upstream->name(),
                         moved.error().message);
}

}  // namespace

Result<void> move(const Site& site, const TableName& name, const Edit& edit) {
  for (int race = 0; race < max_races; ++race) {
    CARBON_ASSIGN(const TablePtr table, await_release(site, name));
    if (table && table->is_fronted()) {
      CARBON_ASSIGN(const catalog::State after, site.try_out(edit));
      const TablePtr moved = after.table(table->id);
      if (!moved) continue;
      if (moved->stage != catalog::Stage::live) return move_at_upstream(site, *table, std::nullopt, edit);
      const TableName to{after.path_of(moved->parent), moved->name};
      if (after.tenant(site.tenant())->shares_names() && to != source_of(*table))
        return move_at_upstream(site, *table, to, edit);
    }
    bool stands = true;
    const Result<void> done = site.context.change([&](Change& change) -> Result<void> {
      const TablePtr current = change.resolve(name);
      stands = (current ? current->custody_token() : Uuid{}) == (table ? table->custody_token() : Uuid{});
      return stands ? edit(change) : gone("It has changed hands");
    });
    if (stands) return done;
  }
  return unavailable("{} keeps being changed by others; try again", name.text());
}

Result<void> edit_namespace(const Site& site, const Path& path, const Edit& edit) {
  const NamedLocks::Hold turn = lock_namespaces(site);
  catalog::NamespacePtr before;
  catalog::NamespacePtr after;
  Path levels;
  const auto watched = [&](Change& change) -> Result<void> {
    before = change.space_at(path);
    if (before) levels = change.state().path_of(before->id);
    CARBON_TRY(edit(change));
    after = change.space_at(path);
    return {};
  };
  CARBON_TRY(site.try_out(watched));
  if (!before) CARBON_TRY(site.upstream->create_namespace(path, after->properties));
  if (!after) CARBON_TRY(site.upstream->drop_namespace(levels));
  if (before && after) {
    const Result<void> updated = site.upstream->update_namespace(levels, before->properties, after->properties);
    CARBON_TRY(failed_with(updated, ErrorKind::no_such_namespace)
                   ? site.upstream->create_namespace(levels, after->properties)
                   : updated);
  }
  return site.context.change(edit);
}

}  // namespace carbon::cutover
