#include "base/text.h"
#include "cli/backup/stored_tables.h"
#include "cli/client.h"
#include "cli/server/premises.h"
#include "database/copy.h"
#include "database/migrations.h"

namespace carbon::cli {
namespace {

using database::Rows;

/// A backup may take long, and a slow disk may keep its transaction waiting.
constexpr std::int64_t patient_seconds = 6LL * 3600;

/// Whether `store`, which is the data folder's or null, is the one that the catalog's tenants use.
Result<bool> is_in_use(const catalog::BuiltinPtr& store, const Settings& settings, database::Transaction& snapshot) {
  if (!store || settings.postgres.url.empty()) return store != nullptr;
  CARBON_ASSIGN(const Rows held, snapshot.run({"SELECT holder FROM leases WHERE name = $1", {catalog::builtin_lease}}));
  if (!held.empty()) return held[0][0].id<Uuid>() == store->id();
  CARBON_ASSIGN(const storage::ListPage files, store->objects().list({.max_entries = 1}));
  return !files.objects.empty();
}

std::string describe(std::span<const Damage> tables) {
  std::string text;
  for (const Damage& each : tables) {
    text += fmt::format("\n{} ({}):", each.table.name, each.table.id);
    for (const std::string& fault : each.faults) text += "\n  " + fault;
    if (each.count > each.faults.size()) text += fmt::format("\n  and {} more", each.count - each.faults.size());
  }
  return text;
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

/// What went into the file.
struct Contents {
  json::Object header;
  std::size_t rows = 0;
  std::size_t files = 0;
  std::vector<Damage> damaged;
};

Result<Contents> write_archive(const Arguments& arguments, const Settings& settings, const catalog::BuiltinPtr& store,
                               const storage::RetainedFiles& retained) {
  CARBON_ASSIGN(const auto database, open_database(settings));
  CARBON_ASSIGN(auto snapshot, database->begin(database::Mode::read));
  const Result<std::size_t> schema = database::read_schema_number(*snapshot);
  if (!schema) return bad_request("No catalog can be read there. {}", schema.error().message);
  CARBON_ASSIGN(const std::vector<database::TableShape> shapes, database::shapes_of(*schema));
  CARBON_ASSIGN(const Rows users,
                snapshot->run({"SELECT 1 FROM tenants WHERE storage = $1 LIMIT 1", {storage::builtin_name}}));
  CARBON_ASSIGN(const bool holds_store, users.empty() ? false : is_in_use(store, settings, *snapshot));
  CARBON_ASSIGN(const StoredTables tables, read_stored_tables(*snapshot));
  if (!holds_store && !tables.empty() && !arguments.has("--without-store")) {
    return not_found(
        "No backup was written: tables such as {} are in the built-in store, which is not in {}. Run this where the "
        "store is, with its --data-dir, or add --without-store",
        tables.begin()->second.name, settings.data_dir.native());
  }

  ArchiveWriter archive(arguments.get("FILE"));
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
    CARBON_TRY(check_allowed(contents.damaged, arguments.all("--allow-damaged")));
    CARBON_TRY(copy.add_the_rest());
    contents.files = copy.count();
  }
  CARBON_TRY(archive.finish());
  return contents;
}

Result<void> report(const Arguments& arguments, const Contents& contents) {
  json::Object summary = contents.header;
  std::string about_store = "No tenant uses the built-in store.";
  if (summary.at("uses_builtin_store").as_bool()) {
    about_store = summary.at("holds_builtin_store").as_bool()
                      ? fmt::format("It holds the built-in store, with {} files.", contents.files)
                      : "It does NOT hold the built-in store, which tenants use.";
  }
  json::Array damaged;
  for (const Damage& each : contents.damaged) {
    damaged.emplace_back(json::Object{{"table", each.table.name},
                                      {"id", each.table.id},
                                      {"count", each.count},
                                      {"faults", json::to_array(each.faults)}});
  }
  summary.insert({{"rows", contents.rows}, {"files", contents.files}, {"damaged", damaged}});
  const Output output{arguments.has("--json")};
  CARBON_TRY(output.done(
      summary,
      fmt::format(
          "Wrote {} rows to {}. {} It holds no file of S3 or R2, and not the master key, which a restore needs.",
          contents.rows, arguments.get("FILE"), about_store)));
  if (output.as_json || damaged.empty()) return {};
  const std::string text = "These tables are not whole, in the store and in the backup:" + describe(contents.damaged);
  for (const std::string_view line : split(text, '\n')) print_line(line);
  return {};
}

Result<void> back_up(const Arguments& arguments) {
  CARBON_ASSIGN(Settings settings, read_settings(arguments));
  settings.postgres.timeout_s = patient_seconds;
  if (settings.postgres.url.empty() && !std::filesystem::exists(sqlite_file(settings))) {
    return not_found("There is no database at {}; name one with --data-dir or --database",
                     sqlite_file(settings).native());
  }
  const bool wants_store = has_builtin_store(settings) && !arguments.has("--without-store");
  CARBON_ASSIGN(const catalog::BuiltinPtr store, wants_store ? open_builtin_store(settings) : nullptr);
  const storage::RetainedFiles retained(settings.data_dir / "store" / storage::BuiltinStore::bucket);
  // From before the snapshot, so that no file of it can be deleted before it is copied.
  Descriptor retention = store ? retained.begin() : Descriptor();
  const Result<Contents> contents = write_archive(arguments, settings, store, retained);
  show_progress("");
  retention = Descriptor();
  if (store) retained.clear();
  CARBON_TRY(contents);
  return report(arguments, *contents);
}

}  // namespace

Noun backup_noun() {
  std::vector<Parameter> parameters{required("FILE", "The backup to write")};
  parameters.append_range(place_flags());
  parameters.push_back(toggle("--without-store", "Leave the built-in store's files out"));
  parameters.push_back(repeatable("--allow-damaged", "The id of a table that may lack files"));
  parameters.push_back(toggle("--json", "Print JSON, for programs"));
  return {"backup",
          "Write one consistent snapshot of the catalog, which may be serving",
          {{.parameters = parameters, .run = back_up}}};
}

}  // namespace carbon::cli
