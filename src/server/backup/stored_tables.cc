#include "server/backup/stored_tables.h"

#include "base/compression.h"
#include "base/dotted.h"
#include "base/text.h"
#include "iceberg/scan/manifest.h"
#include "iceberg/scan/manifest_list.h"
#include "iceberg/table_metadata.h"
#include "storage/builtin_store.h"
#include "storage/profile.h"
#include "tables/load.h"

namespace carbon::server {
namespace {

constexpr std::size_t max_faults_named = 10;

/// Nothing for a file that is not in the built-in store.
std::optional<std::string_view> key_in_store(std::string_view file) {
  for (const std::string_view scheme : {"s3", "s3a", "s3n"}) {
    const std::string start = concat(scheme, "://", storage::BuiltinStore::bucket, "/");
    if (file.starts_with(start)) return file.substr(start.size());
  }
  return std::nullopt;
}

/// Follows one table's metadata down to its data files, with one manifest in memory at a time.
class TableCopy {
 public:
  TableCopy(const StoredTable& table, StoreCopy& copy, std::size_t max_manifest_bytes)
      : copy_(copy), max_manifest_bytes_(max_manifest_bytes), damage_{table} {}

  Result<Damage> run(const catalog::Metadata& metadata) {
    CARBON_TRY(add(metadata.file));
    if (!damage_.table.is_view) {
      CARBON_ASSIGN(const iceberg::TableMetadata table, catalog::parse_table(metadata));
      for (const iceberg::Snapshot& snapshot : table.snapshots) CARBON_TRY(add_snapshot(snapshot));
      for (const auto& file : table.statistics) CARBON_TRY(add(file.path));
      for (const auto& file : table.partition_statistics) CARBON_TRY(add(file.path));
      // No reader needs the earlier metadata files, and writers may delete them.
      for (const iceberg::MetadataLogEntry& entry : table.metadata_log) CARBON_TRY(add_if_present(entry.file));
    }
    damage_.is_purged = damage_.table.is_trashed && !has_files_;
    return std::move(damage_);
  }

 private:
  void note(std::string_view file, std::string_view fault) {
    if (!faulty_.emplace(file).second) return;
    if (++damage_.count <= max_faults_named) damage_.faults.push_back(printable(concat(file, " ", fault)));
  }

  /// Gives whether the backup has the file.
  Result<bool> add_if_present(std::string_view file) {
    const std::optional<std::string_view> key = key_in_store(file);
    if (!key) return false;
    const Result<void> added = copy_.add(*key);
    if (failed_with(added, ErrorKind::not_found)) return false;
    CARBON_TRY(added);
    has_files_ = true;
    return true;
  }

  Result<bool> add(std::string_view file) {
    CARBON_ASSIGN(const bool is_added, add_if_present(file));
    if (!is_added && key_in_store(file)) note(file, "is missing");
    return is_added;
  }

  /// Adds a manifest or a list, and gives its content. That is empty if it has been given before, or cannot be had.
  template <class Parsed>
  Result<Parsed> add_and_parse(const std::string& file, Result<Parsed> (*parse)(std::string_view, std::size_t)) {
    if (!parsed_.insert(file).second) return Parsed();
    CARBON_ASSIGN(const bool is_added, add(file));
    if (!is_added) return Parsed();
    CARBON_ASSIGN(const storage::StoredFile stored, copy_.open(*key_in_store(file)));
    if (stored.info().size > max_manifest_bytes_) {
      note(file, fmt::format("cannot be read: the limit max_manifest_bytes is {}", max_manifest_bytes_));
      return Parsed();
    }
    std::string bytes(stored.info().size, '\0');
    CARBON_TRY(stored.read(0, bytes));
    Result<Parsed> content = parse(bytes, max_manifest_bytes_);
    if (content) return content;
    note(file, "cannot be read: " + content.error().message);
    return Parsed();
  }

  Result<void> add_manifest(const std::string& file) {
    CARBON_ASSIGN(const iceberg::Manifest manifest, add_and_parse(file, iceberg::parse_manifest));
    for (const iceberg::ContentFile& content : manifest.files) CARBON_TRY(add(content.path()));
    return {};
  }

  Result<void> add_snapshot(const iceberg::Snapshot& snapshot) {
    if (snapshot.manifest_list.empty()) {
      for (const std::string& file : snapshot.manifests.value()) CARBON_TRY(add_manifest(file));
      return {};
    }
    CARBON_ASSIGN(const iceberg::ManifestList list,
                  add_and_parse(snapshot.manifest_list, iceberg::parse_manifest_list));
    for (const iceberg::ListedManifest& listed : list.manifests) CARBON_TRY(add_manifest(listed.path));
    return {};
  }

  StoreCopy& copy_;
  std::size_t max_manifest_bytes_;
  Damage damage_;
  bool has_files_ = false;
  std::set<std::string, std::less<>> parsed_;
  std::set<std::string, std::less<>> faulty_;
};

}  // namespace

// Only columns of the first schema are read, since the catalog may be that of an older Carbon.
Result<StoredTables> read_stored_tables(database::Transaction& snapshot) {
  CARBON_ASSIGN(const database::Rows spaces, snapshot.run({"SELECT tenant_id, id, parent_id, name FROM namespaces"}));
  std::map<std::pair<std::string, std::string>, const database::Row*> space_by_id;
  for (const database::Row& row : spaces) space_by_id[{row[0].text(), row[1].text()}] = &row;

  const database::Statement select{
      "SELECT tenant_id, tables.id, parent_id, tables.name, tenants.name, kind, stage"
      " FROM tables JOIN tenants ON tenants.id = tenant_id WHERE storage = $1 AND stage IN ('live', 'trashed')",
      {storage::builtin_name}};
  CARBON_ASSIGN(const database::Rows rows, snapshot.run(select));
  StoredTables tables;
  for (const database::Row& row : rows) {
    const auto parent_of = [&](const database::Row& child) {
      const auto found = space_by_id.find({child[0].text(), child[2].text()});
      return found != space_by_id.end() ? found->second : nullptr;
    };
    Levels levels;
    for (const database::Row* level = &row; level != nullptr; level = parent_of(*level))
      levels.insert(levels.begin(), (*level)[3].text());
    const auto id = row[1].id<ObjectId>();
    const bool is_trashed = row[6].text() == "trashed";
    tables[{row[0].id<TenantId>(), id}] = {
        .name = printable(concat(dotted(levels), is_trashed ? " in the trash of " : " of ", row[4].text())),
        .id = tenancy::table_id_text(id),
        .is_view = row[5].text() == "view",
        .is_trashed = is_trashed};
  }
  return tables;
}

Result<std::vector<Damage>> copy_tables(const StoredTables& tables, ArchiveReader& metadata, StoreCopy& copy,
                                        const Limits& limits) {
  std::vector<Damage> damaged;
  while (true) {
    CARBON_ASSIGN(const std::optional<Record> record, metadata.next());
    if (!record) return damaged;
    // The columns are tenant_id, table_id, version, file and json.
    for (const database::Rows rows = parse_rows(record->content).second; const database::Row& row : rows) {
      const auto table = tables.find({row[0].id<TenantId>(), row[1].id<ObjectId>()});
      if (table == tables.end()) continue;
      CARBON_ASSIGN(std::string json, zstd_decompress(row[4].bytes()));
      TableCopy files(table->second, copy, limits.max_manifest_bytes);
      CARBON_ASSIGN(Damage damage, files.run({.file = row[3].text(), .json = std::move(json)}));
      if (damage.count > 0) damaged.push_back(std::move(damage));
    }
  }
}

}  // namespace carbon::server
