#pragma once

#include <functional>

#include "base/lru_cache.h"
#include "state/model.h"
#include "state/states.h"

namespace carbon::iceberg {
struct TableMetadata;
}

namespace carbon::catalog {

/// One version of a table's or a view's metadata, as the bytes that are sent.
struct Metadata {
  Uuid version;
  std::string file;  ///< empty while staged
  std::string json;
};
using MetadataPtr = std::shared_ptr<const Metadata>;
using ParsedPtr = std::shared_ptr<const iceberg::TableMetadata>;

/// The database's copy of each table's current metadata, and a cache of it, so that no load waits for object storage.
/// Entries are keyed by version, so none can be stale. Safe to share between threads.
class MetadataCopies {
 public:
  MetadataCopies(database::Database& database, std::size_t cache_bytes)
      : database_(database), cache_(cache_bytes - (cache_bytes / 8)), parsed_(cache_bytes / 8) {}

  /// The metadata of `table.version`, or a later one if the table has moved on since.
  Result<MetadataPtr> get(TenantId tenant, const Table& table, Blocking blocking) {
    return get(tenant, table.id, table, blocking);
  }
  /// For one that is stored under another id than the table's, as a projection's is.
  Result<MetadataPtr> get(TenantId tenant, ObjectId stored_as, const Table& table, Blocking blocking);

  /// Other bytes that `make` derives from the metadata alone, cached under `label`.
  Result<std::shared_ptr<const std::string>> derived(TenantId tenant, const Metadata& metadata, std::string_view label,
                                                     Blocking blocking,
                                                     const std::function<Result<std::string>()>& make);

  /// Replaces the database's copy. This compresses, so call it before taking the tenant's lock.
  static database::Statement store(TenantId tenant, ObjectId table, const Metadata& metadata);
  /// `parsed`, which may be null, spares the table's next commit the parsing.
  void remember(TenantId tenant, const MetadataPtr& metadata, const ParsedPtr& parsed);
  /// Null unless it is remembered.
  ParsedPtr parsed(TenantId tenant, Uuid version);
  void forget(TenantId tenant, Uuid version);

 private:
  database::Database& database_;
  LruCache<Metadata> cache_;
  LruCache<iceberg::TableMetadata> parsed_;
};

}  // namespace carbon::catalog
