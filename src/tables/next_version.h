#pragma once

#include "tables/load.h"
#include "tables/location_claims.h"

namespace carbon::catalog {

/// What a create, a commit or a register means to make of one table or view, worked out before the lock is taken.
struct NextVersion {
  /// For a new version of a live table.
  NextVersion(TableName requested, const View::Found& found, Privilege needed_on_table);
  /// For a table that is not live yet. It takes over `inactive`, with its id and locations, unless that is null.
  NextVersion(const View& view, TableName requested, Kind kind, ObjectId id, TablePtr inactive);

  /// Checks properties that the client wants set: claims those that are locations, removing any that the tenant
  /// replaces, and lets only the tenant's access managers set those of client_settings.h.
  Result<void> accept(const View& view, Properties& properties);

  /// Sets the metadata, with a fresh file name for it, and what the row repeats from it.
  Result<void> set(const Context& context, const iceberg::TableMetadata& next);
  Result<void> set(const Context& context, const iceberg::ViewMetadata& next);
  /// After set(): the metadata is in a file that exists already, or in none while the table is staged.
  void use_file(std::string file);

  /// Does nothing unless it `writes_file`.
  Result<void> write_file(storage::ObjectStore& store) const;

  bool is_new() const { return !base || base->stage != Stage::live; }
  bool is_unchanged() const { return !is_new() && metadata->version == base->version; }

  TableName name;
  TablePtr base;
  Table row;
  /// On the table, or on the namespace of a new one.
  std::vector<Privilege> needed;
  bool is_under_policies = false;     ///< an embedded engine has written only what the caller's policies allow
  bool needs_access_manager = false;  ///< CATALOG_MANAGE_ACCESS on the whole tenant
  LocationClaims claims;
  MetadataPtr metadata;  ///< the base's own, if nothing changes
  ParsedPtr parsed;      ///< the same, if it is worth keeping for the next commit
  bool writes_file = false;
  std::string outline;
  bool changes_rows = false;
  std::optional<std::int64_t> written_ms;   ///< of rows that are older than this commit
  std::vector<std::string> obsolete_files;  ///< to delete once it has landed
  std::string_view event;                   ///< as in `committed`
  ledger::Entry entry;                      ///< without its type and object
  const json::Value* request = nullptr;     ///< the client's commit, for an upstream
};

/// Starts a table or view under a name that must be free, in a namespace where the caller may create. A name that is an
/// id is adopted. If the caller staged the same name with that id or at `location` before, the reservation is reused,
/// so that a failed attempt does not block the next.
Result<NextVersion> begin_create(const View& view, Kind kind, const TableName& name,
                                 const std::optional<std::string>& location);

/// The number that a metadata file's name starts with; nothing for any other file.
std::optional<std::int64_t> file_number(std::string_view file);

/// The checks of begin_create() on the caller and the name alone.
Result<access::Target> check_new_name(const View& view, Kind kind, const TableName& name);

}  // namespace carbon::catalog
