#include "tables/lifecycle.h"

#include "auth/restrictions.h"
#include "tables/authority.h"
#include "tables/former_names.h"
#include "tables/namespaces.h"
#include "tenancy/locations.h"

namespace carbon::catalog {
namespace {

void record(Change& change, const Table& table, std::string_view event, json::Object detail = {}) {
  change.record(table, fmt::format("{}.{}", kind_names[table.kind], event), std::move(detail));
}

/// Tells the participants that the table has left its name, or has come back.
Result<void> announce(Change& change, const TablePtr& before) {
  for (const CommitParticipant& join_in : change.context().catalog().participants) {
    CARBON_TRY(join_in(change, before, *change.state().table(before->id), {}));
  }
  return {};
}

/// Makes the table live under the name `to`. `deed` starts the errors, as in "Cannot rename a.b to c.d".
Result<TablePtr> move_to(Change& change, const View::Found& found, const TableName& to, std::string_view deed) {
  Table table = *found.table;
  CARBON_TRY(check_name(kind_names[table.kind], to.leaf, change.context().limits()));
  if (tenancy::parse_table_id(to.leaf).value_or(table.id) != table.id) {
    return bad_request("{}. That name has the form of an id, and is not this one's", deed);
  }
  const Result<ObjectId> home = claim_home(change, to.space, Privilege::table_create);
  if (!home) return Failure(Error{home.error().kind, fmt::format("{}. {}", deed, home.error().message)});
  if (const TablePtr holder = change.state().table_named(*home, to.leaf); holder && holder->id != table.id) {
    return already_exists("{}. {} already exists", deed, title(holder->kind));
  }
  const std::vector<access::Binding> policies = change.state().policies_on(table.id);
  CARBON_TRY(leave_name(change.draft(), table));
  table.stage = Stage::live;
  table.parent = *home;
  table.name = to.leaf;
  table.expires_ms.reset();
  table.drop.reset();
  table.purge = false;
  TablePtr moved = change.draft().put(table);

  // Otherwise whoever may drop a table could read it, by moving it to a namespace where they read everything.
  const access::PrivilegeSet on_content =
      access::grantable_on(access::Level::table) - access::PrivilegeSet{Privilege::catalog_manage_content};
  const bool widens = !((change.decide(table.target()).held & on_content) - found.held).empty();
  const bool sheds = sheds_policy(change.state(), table.id, policies);
  if ((widens || sheds) && !found.held.has(Privilege::catalog_manage_access)) {
    change.draft().put(*found.table);
    CARBON_TRY(change.require(table.target(), Privilege::catalog_manage_access).transform_error([&](Error error) {
      error.message =
          fmt::format("{}, as that would {}. {}", deed,
                      widens ? "widen the caller's own access" : "take it from under a policy", error.message);
      return error;
    }));
  }
  return moved;
}

/// A change that takes its name from a table.
Result<void> change_name(const Context& context, const TableName& name, const Authority::Edit& edit) {
  return context.tenant().upstream ? context.catalog().authority->move(context, name, edit) : context.change(edit);
}

Result<Table> leaving(Change& change, Table table, Stage stage, std::int64_t now_ms, std::int64_t stay_ms) {
  CARBON_TRY(leave_name(change.draft(), table));
  table.stage = stage;
  table.drop = Drop{.time_ms = now_ms, .from = change.state().path_of(table.parent)};
  table.expires_ms = now_ms + stay_ms;
  // If it comes back, the upstream no longer has it.
  if (table.is_fronted()) table.custody = std::make_shared<const Custody>();
  return table;
}

/// The row of a live table once it has left its namespace for `stage`.
Result<Table> dropped(Change& change, Kind kind, const TableName& name, Stage stage, std::int64_t stay_ms) {
  CARBON_ASSIGN(const View::Found found, change.find_table(kind, name, Privilege::table_drop));
  if (found.table->is_protected) {
    change.context().note_refusal(found.table->target(), std::nullopt, "The table is protected");
    return forbidden("{} is protected from dropping; lift that with `carbon table unprotect`",
                     change.name_of(*found.table).text());
  }
  return leaving(change, *found.table, stage, change.draft().now_ms(), stay_ms);
}

Result<View::Found> find_by_id(const View& view, ObjectId id, Stage stage, Privilege needed) {
  const TablePtr table = view.state().table(id);
  if (table && table->stage == Stage::live && stage == Stage::trashed && view.decide(table->target()).visible) {
    return already_exists("{} is not in the trash", view.name_of(*table).text());
  }
  if (!table || table->stage != stage) return no_such(Kind::table, tenancy::table_id_text(id));
  return view.check_table(table, needed);
}

Result<std::vector<std::string>> missing_files(const Context& context, const Table& table) {
  std::vector<std::string> files{table.metadata_file};
  if (table.kind == Kind::table) {
    CARBON_ASSIGN(const MetadataPtr metadata,
                  context.catalog().metadata.get(context.tenant().id, table, context.blocking()));
    CARBON_ASSIGN(const iceberg::TableMetadata parsed, parse_table(*metadata));
    if (const iceberg::Snapshot* current = parsed.current_snapshot()) files.push_back(current->manifest_list);
  }
  CARBON_ASSIGN(const storage::StorePtr store, context.store());
  std::vector<std::string> missing;
  for (const std::string& file : files) {
    if (!tenancy::is_within_any(file, table.locations)) continue;
    CARBON_ASSIGN(const bool exists, store->exists(file));
    if (!exists) missing.push_back(file);
  }
  return missing;
}

}  // namespace

Result<void> rename_table(const Context& context, Kind kind, const TableName& from, const TableName& to) {
  CARBON_TRY(look_upstream(context, to.space));
  return change_name(context, from, [&](Change& change) -> Result<void> {
    CARBON_ASSIGN(const View::Found found, change.find_table(kind, from, Privilege::table_drop));
    const TableName old_name = change.name_of(*found.table);
    if (old_name == to) return {};
    const std::set<std::int32_t> keyed = keyed_fields(change, found.table->id);
    CARBON_ASSIGN(const TablePtr moved,
                  move_to(change, found, to, fmt::format("Cannot rename {} to {}", from.text(), to.text())));
    record(change, *moved, "renamed", {{"from", old_name.to_json()}});
    CARBON_TRY(take_name(change.draft(), *moved));
    CARBON_TRY(check_gains_no_key(change, moved->id, keyed));
    return announce(change, found.table);
  });
}

Result<void> drop_table(const Context& context, Kind kind, const TableName& name, Purge purge) {
  return change_name(context, name, [&](Change& change) -> Result<void> {
    CARBON_ASSIGN(Table table,
                  dropped(change, kind, name, Stage::trashed, change.state().settings.trash_seconds * 1000));
    table.purge = purge == Purge::yes;
    const TablePtr before = change.state().table(table.id);
    change.draft().put(table);
    record(change, table, "dropped", {{"purge", table.purge}});
    return announce(change, before);
  });
}

Result<void> trash_vanished(Change& change, const TablePtr& table) {
  const std::int64_t stay_ms = change.state().settings.trash_seconds * 1000;
  CARBON_ASSIGN(const Table row, leaving(change, *table, Stage::trashed, change.draft().now_ms(), stay_ms));
  const TablePtr left = change.draft().put(row);
  record(change, *left, "vanished");
  return announce(change, table);
}

Result<void> release_fronted(Change& change, const TablePtr& table) {
  const std::int64_t stay_ms = change.context().catalog().options.key_horizon_ms();
  CARBON_ASSIGN(const Table row, leaving(change, *table, Stage::released, change.draft().now_ms(), stay_ms));
  const TablePtr left = change.draft().put(row);
  change.draft().erase_grants_on(table->id);
  record(change, *left, "unregistered", {{"metadata_location", left->metadata_file}});
  return announce(change, table);
}

Result<Loaded> unregister_table(const Context& context, const TableName& name) {
  const std::int64_t stay_ms = context.catalog().options.key_horizon_ms();
  TablePtr left;
  CARBON_TRY(change_name(context, name, [&](Change& change) -> Result<void> {
    CARBON_ASSIGN(const Table table, dropped(change, Kind::table, name, Stage::released, stay_ms));
    change.draft().erase_grants_on(table.id);
    record(change, table, "unregistered", {{"metadata_location", table.metadata_file}});
    change.outcome()["table_id"] = table.id_text();
    const TablePtr before = change.state().table(table.id);
    left = change.draft().put(table);
    return announce(change, before);
  }));
  CARBON_ASSIGN(MetadataPtr metadata, context.catalog().metadata.get(context.tenant().id, *left, context.blocking()));
  return Loaded{left, std::move(metadata)};
}

Result<Undropped> undrop_table(const Context& context, ObjectId id, const std::optional<Path>& space,
                               const std::optional<std::string>& name) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const View::Found before, find_by_id(view, id, Stage::trashed, Privilege::table_drop));
  CARBON_ASSIGN(std::vector<std::string> missing, missing_files(context, *before.table));
  return context.change<Undropped>([&](Change& change) -> Result<Undropped> {
    CARBON_ASSIGN(const View::Found found, find_by_id(change, id, Stage::trashed, Privilege::table_drop));
    const TableName to{space.value_or(found.table->drop->from), name.value_or(found.table->name)};
    const std::set<std::int32_t> keyed = keyed_fields(change, id);
    CARBON_ASSIGN(TablePtr table, move_to(change, found, to, fmt::format("Cannot undrop to {}", to.text())));
    record(change, *table, "undropped", {{"missing_files", json::to_array(missing)}});
    CARBON_TRY(take_name(change.draft(), *table));
    CARBON_TRY(check_gains_no_key(change, id, keyed));
    CARBON_TRY(announce(change, found.table));
    return Undropped{{std::move(table), to}, std::move(missing)};
  });
}

Result<void> purge_from_trash(const Context& context, ObjectId id) {
  return context.change([&](Change& change) -> Result<void> {
    CARBON_ASSIGN(const View::Found found, find_by_id(change, id, Stage::trashed, Privilege::table_drop));
    CARBON_TRY(change.require(found.table->target(), Privilege::catalog_manage_access));
    Table table = *found.table;
    table.stage = Stage::purging;
    table.purge = true;
    table.expires_ms = change.draft().now_ms();
    change.draft().put(table);
    record(change, table, "purge-requested");
    return {};
  });
}

Result<TableInfo> protect_table(const Context& context, ObjectId id, bool is_protected) {
  return context.change<TableInfo>([&](Change& change) -> Result<TableInfo> {
    CARBON_ASSIGN(const View::Found found, find_by_id(change, id, Stage::live, Privilege::catalog_manage_access));
    Table table = *found.table;
    if (std::exchange(table.is_protected, is_protected) != is_protected) {
      change.draft().put(table);
      record(change, table, is_protected ? "protected" : "unprotected");
    }
    return TableInfo{change.state().table(id), change.name_of(table)};
  });
}

}  // namespace carbon::catalog
