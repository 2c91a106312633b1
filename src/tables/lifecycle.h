#pragma once

#include "tables/inspect.h"
#include "tables/load.h"

/// Changes to a table's or a view's row that leave its metadata and its files alone.
namespace carbon::catalog {

/// Gives it another name, possibly in another namespace. Needs TABLE_DROP on it and TABLE_CREATE at the target, and
/// CATALOG_MANAGE_ACCESS on it if the move would widen the caller's own access.
Result<void> rename_table(const Context& context, Kind kind, const TableName& from, const TableName& to);

enum class Purge : bool { no, yes };

/// Moves it to the trash, which frees its name. A purge happens when the tenant's window has passed, unless the table
/// has `gc.enabled` set to false.
Result<void> drop_table(const Context& context, Kind kind, const TableName& name, Purge purge);

/// The same for one that the upstream no longer has. It authorizes nothing, and its files are never purged.
Result<void> trash_vanished(Change& change, const TablePtr& table);

/// Takes one that stays at the upstream out of this catalog, with its grants. It authorizes nothing.
Result<void> release_fronted(Change& change, const TablePtr& table);

/// Takes a table out of the catalog, with its grants, and leaves its files. Gives its last metadata.
Result<Loaded> unregister_table(const Context& context, const TableName& name);

struct Undropped {
  TableInfo info;
  /// Of its metadata file and its current manifest list, those that have been deleted from the store.
  std::vector<std::string> missing_files;
};

/// Brings it back from the trash, under its old namespace and name unless others are given. Needs what a rename needs.
Result<Undropped> undrop_table(const Context& context, ObjectId id, const std::optional<Path>& space,
                               const std::optional<std::string>& name);

/// Ends a table's time in the trash now, and has its files purged. As that takes away what protects against a wrong
/// drop, it needs CATALOG_MANAGE_ACCESS on it beside TABLE_DROP.
Result<void> purge_from_trash(const Context& context, ObjectId id);

/// Nobody can drop a protected table. Needs CATALOG_MANAGE_ACCESS on it.
Result<TableInfo> protect_table(const Context& context, ObjectId id, bool is_protected);

}  // namespace carbon::catalog
