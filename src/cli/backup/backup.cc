#include "cli/backup/archive.h"
#include "cli/client.h"
#include "cli/server/premises.h"
#include "database/copy.h"
#include "database/migrations.h"

namespace carbon::cli {
namespace {

using database::Rows;

/// A backup may take long, and a slow disk may keep its transaction waiting.
constexpr std::int64_t patient_seconds = 6LL * 3600;

/// Whether the store in the data folder is the one that the catalog's tenants use.
Result<catalog::BuiltinPtr> store_in_use(const Settings& settings, database::Transaction& snapshot) {
  if (!has_builtin_store(settings)) return nullptr;
  CARBON_ASSIGN(catalog::BuiltinPtr store, open_builtin_store(settings));
  if (settings.postgres.url.empty()) return store;
  CARBON_ASSIGN(const Rows held, snapshot.run({"SELECT holder FROM leases WHERE name = $1", {catalog::builtin_lease}}));
  if (!held.empty()) return held[0][0].id<Uuid>() == store->id() ? store : nullptr;
  CARBON_ASSIGN(const storage::ListPage files, store->objects().list({.max_entries = 1}));
  return files.objects.empty() ? nullptr : store;
}

Result<std::size_t> add_files(ArchiveWriter& archive, storage::BuiltinStore& store) {
  std::size_t count = 0;
  for (storage::ListQuery query;;) {
    CARBON_ASSIGN(const storage::ListPage page, store.objects().list(query));
    for (const storage::ListedObject& object : page.objects) {
      if (object.key.ends_with('/')) continue;
      CARBON_ASSIGN(const storage::ObjectKey key, storage::ObjectKey::parse(object.key));
      const Result<storage::StoredFile> file = store.objects().open(key);
      if (failed_with(file, ErrorKind::not_found)) continue;
      if (!file) return Failure(file.error());
      CARBON_TRY(archive.add(Record::Type::file, object.key));
      CARBON_TRY(file->scan([&](std::string_view piece) { return archive.add(Record::Type::bytes, piece); }));
      show_progress(fmt::format("{} files", ++count));
    }
    if (!page.truncated) return count;
    query.after = page.last;
  }
}

Result<void> back_up(const Arguments& arguments) {
  CARBON_ASSIGN(Settings settings, read_settings(arguments));
  settings.postgres.timeout_s = patient_seconds;
  if (settings.postgres.url.empty() && !std::filesystem::exists(sqlite_file(settings))) {
    return not_found("There is no database at {}; name one with --data-dir or --database",
                     sqlite_file(settings).native());
  }
  CARBON_ASSIGN(const auto database, open_database(settings));
  CARBON_ASSIGN(auto snapshot, database->begin(database::Mode::read));
  const Result<std::size_t> schema = database::read_schema_number(*snapshot);
  if (!schema) return bad_request("No catalog can be read there. {}", schema.error().message);
  CARBON_ASSIGN(const std::vector<database::TableShape> tables, database::shapes_of(*schema));
  CARBON_ASSIGN(const Rows users,
                snapshot->run({"SELECT 1 FROM tenants WHERE storage = $1 LIMIT 1", {storage::builtin_name}}));
  CARBON_ASSIGN(const catalog::BuiltinPtr store,
                users.empty() || arguments.has("--without-store") ? nullptr : store_in_use(settings, *snapshot));

  ArchiveWriter archive(arguments.get("FILE"));
  json::Object header{{"taken_at", iso_time(system_clock().now_ms())},
                      {"schema", *schema},
                      {"uses_builtin_store", !users.empty()},
                      {"holds_builtin_store", store != nullptr}};
  CARBON_TRY(archive.begin());
  CARBON_TRY(archive.add(Record::Type::header, json::serialize(header)));
  std::size_t rows = 0;
  for (const database::TableShape& table : tables) {
    CARBON_TRY(database::read_all(*snapshot, table, [&](const Rows& some) {
      show_progress(fmt::format("{} rows", rows += some.size()));
      return archive.add(Record::Type::rows, rows_text(table.name, some));
    }));
  }
  snapshot.reset();
  // After the rows, so that every file that they name is there already.
  CARBON_ASSIGN(const std::size_t files, store ? add_files(archive, *store) : 0);
  CARBON_TRY(archive.finish());
  show_progress("");

  std::string about_store = "No tenant uses the built-in store.";
  if (!users.empty()) {
    about_store = store ? fmt::format("It holds the built-in store, with {} files.", files)
                        : "It does NOT hold the built-in store, which tenants use.";
  }
  header.insert({{"rows", rows}, {"files", files}});
  return Output{arguments.has("--json")}.done(
      header,
      fmt::format(
          "Wrote {} rows to {}. {} It holds no file of S3 or R2, and not the master key, which a restore needs.", rows,
          arguments.get("FILE"), about_store));
}

}  // namespace

Noun backup_noun() {
  std::vector<Parameter> parameters{required("FILE", "The backup to write")};
  parameters.append_range(place_flags());
  parameters.push_back(toggle("--without-store", "Leave the built-in store's files out"));
  parameters.push_back(toggle("--json", "Print JSON, for programs"));
  return {"backup",
          "Write one consistent snapshot of the catalog, which may be serving",
          {{.parameters = parameters, .run = back_up}}};
}

}  // namespace carbon::cli
