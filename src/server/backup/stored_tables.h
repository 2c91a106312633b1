#pragma once

#include "base/limits.h"
#include "server/backup/store_copy.h"

/// The tables and views that a backup has in the built-in store, and the files that each needs.
namespace carbon::server {

struct StoredTable {
  std::string name;  ///< for people, with its tenant
  std::string id;
  bool is_view = false;
  bool is_trashed = false;
};
using StoredTables = std::map<std::pair<TenantId, ObjectId>, StoredTable>;

/// Those that are live or in the trash.
Result<StoredTables> read_stored_tables(database::Transaction& snapshot);

/// The files of one table that are missing, or that lead to others and cannot be read.
struct Damage {
  StoredTable table;
  std::size_t count = 0;
  std::vector<std::string> faults;  ///< the first few
  /// It is in the trash and has no file left, as after Spark's `DROP TABLE ... PURGE`, which deletes them itself.
  bool is_purged = false;
};

/// Copies all that the tables reach. `metadata` gives the backup's rows of `table_metadata`.
Result<std::vector<Damage>> copy_tables(const StoredTables& tables, ArchiveReader& metadata, StoreCopy& copy,
                                        const Limits& limits);

}  // namespace carbon::server
