#include "server/backup/backup.h"

#include "base/progress.h"
#include "base/text.h"
#include "database/copy.h"
#include "database/migrations.h"
#include "server/backup/stored_tables.h"
#include "server/data_lock.h"

namespace carbon::server {
namespace {

using database::Rows;

constexpr std::size_t first_schema_with_store_id = 13;

/// A backup may take long, and a slow disk may keep its transaction waiting.
constexpr std::int64_t patient_seconds = 6LL * 3600;

/// Whether `store`, which is the data folder's or null, is the one that the catalog's tenants use.
Result<bool> is_in_use(const catalog::BuiltinPtr& store, const Settings& settings, database::Transaction& snapshot,
                       std::size_t schema) {
  if (!store || settings.postgres.url.empty()) return store != nullptr;
  CARBON_ASSIGN(const Rows held,
                schema >= first_schema_with_store_id ? snapshot.run({"SELECT id FROM builtin_store"}) : Rows());
  if (!held.empty()) return held[0][0].id<Uuid>() == store->id();
  CARBON_ASSIGN(const storage::ListPage files, store->objects().list({.max_entries = 1}));
  return !files.objects.empty();
}

Result<void> check_allowed(std::vector<Damage> damaged, const std::vector<std::string>& allowed) {
  std::erase_if(damaged,
                [&](const Damage& each) { return each.is_purged || std::ranges::contains(allowed, each.table.id); });
  if (damaged.empty()) return {};
  std::string flags;
  for (const Damage& each : damaged) flags += " --allow-damaged " + each.table.id;
  return unprocessable(
      "No backup was written, since it would not be whole.{}\nPut the files back, expire the snapshots that need them, "
      "or drop the table and run `carbon table purge`. To back up what is left, add{}",
      describe(damaged), flags);
}

Result<Contents> write_archive(const BackupRequest& request, const Settings& settings, const catalog::BuiltinPtr& store,
                               const storage::RetainedFiles& retained) {
  CARBON_ASSIGN(const auto database, open_database(settings));
  CARBON_ASSIGN(auto snapshot, database->begin(database::Mode::read));
  const Result<std::size_t> schema = database::read_schema_number(*snapshot);
  if (!schema) return bad_request("No catalog can be read there. {}", schema.error().message);
  CARBON_ASSIGN(const std::vector<database::TableShape> shapes, database::shapes_of(*schema));
  CARBON_ASSIGN(const Rows users,
                snapshot->run({"SELECT 1 FROM tenants WHERE storage = $1 LIMIT 1", {storage::builtin_name}}));
  CARBON_ASSIGN(const bool holds_store, users.empty() ? false : is_in_use(store, settings, *snapshot, *schema));
  CARBON_ASSIGN(const StoredTables tables, read_stored_tables(*snapshot));
  if (!holds_store && !tables.empty() && !request.without_store) {
    return not_found(
        "No backup was written: tables such as {} are in the built-in store, which is not in {}. Run this where the "
        "store is, with its --data-dir, or add --without-store",
        tables.begin()->second.name, settings.data_dir.native());
  }

  ArchiveWriter archive(request.file);
  Contents contents{.header = {{"taken_at", iso_time(system_clock().now_ms())},
                               {"schema", *schema},
                               {"uses_builtin_store", !users.empty()},
                               {"holds_builtin_store", holds_store}}};
  CARBON_TRY(archive.begin());
  CARBON_TRY(archive.add(Record::Type::header, json::serialize(contents.header)));
  Result<ArchiveReader> metadata;
  for (const database::TableShape& shape : shapes) {
    const std::uint64_t start = archive.position();
    CARBON_TRY(database::read_all(*snapshot, shape, [&](const Rows& some) {
      show_progress(fmt::format("{} rows", contents.rows += some.size()));
      return archive.add(Record::Type::rows, rows_text(shape.name, some));
    }));
    if (shape.name == "table_metadata") metadata = archive.read_back(start, archive.position());
  }
  // A transaction that lasted while the files are copied would keep the database from clearing old rows away.
  snapshot.reset();
  if (holds_store) {
    if (!metadata) return Failure(metadata.error());
    StoreCopy copy(archive, store->objects(), retained);
    CARBON_ASSIGN(contents.damaged, copy_tables(tables, *metadata, copy, settings.catalog.limits));
    CARBON_TRY(check_allowed(contents.damaged, request.allowed_damage));
    CARBON_TRY(copy.add_the_rest());
    contents.files = copy.count();
  }
  CARBON_TRY(archive.finish());
  return contents;
}

}  // namespace

std::string describe(std::span<const Damage> tables) {
  std::string text;
  for (const Damage& each : tables) {
    text += fmt::format("\n{} ({}):", each.table.name, each.table.id);
    for (const std::string& fault : each.faults) text += "\n  " + fault;
    if (each.count > each.faults.size()) text += fmt::format("\n  and {} more", each.count - each.faults.size());
  }
  return text;
}

Result<Contents> back_up(Settings settings, const BackupRequest& request) {
  settings.postgres.timeout_s = patient_seconds;
  if (settings.postgres.url.empty() && !std::filesystem::exists(sqlite_file(settings))) {
    return not_found("There is no database at {}; name one with --data-dir or --database",
                     sqlite_file(settings).native());
  }
  const bool wants_store = has_builtin_store(settings) && !request.without_store;
  CARBON_ASSIGN(const catalog::BuiltinPtr store, wants_store ? open_builtin_store(settings) : nullptr);
  const storage::RetainedFiles retained(settings.data_dir / "store" / storage::BuiltinStore::bucket);
  // From before the snapshot, so that no file of it can be deleted before it is copied.
  Descriptor retention = store ? retained.begin() : Descriptor();
  Result<Contents> contents = write_archive(request, settings, store, retained);
  show_progress("");
  retention = Descriptor();
  if (store) retained.clear();
  return contents;
}

}  // namespace carbon::server
