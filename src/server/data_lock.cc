#include "server/data_lock.h"

#include "base/environment.h"
#include "database/sqlite.h"
#include "server/places.h"

namespace carbon::server {
namespace {

namespace fs = std::filesystem;

fs::path store_secret_file(const Settings& settings) { return settings.data_dir / "store/secret"; }

}  // namespace

fs::path sqlite_file(const Settings& settings) {
  return settings.database_file.empty() ? settings.data_dir / "carbon.db" : settings.database_file;
}

Result<std::unique_ptr<database::Database>> open_database(const Settings& settings) {
  if (settings.postgres.url.empty()) return database::open_sqlite(sqlite_file(settings));
  return database::open_postgres(settings.postgres);
}

Result<DataLock> DataLock::hold(const Settings& settings) {
  const bool on_sqlite = settings.postgres.url.empty();
  DataLock data_lock;
  Result<DataFolder> folder = DataFolder::hold(settings.data_dir);
  if (on_sqlite || settings.data_dir_is_given) CARBON_TRY(folder.transform([](const DataFolder&) {}));
  if (folder) data_lock.folder = *std::move(folder);
  if (on_sqlite) {
    // Reads come from memory, so a second server on this file would go on honouring what the first has revoked.
    const fs::path file = sqlite_file(settings);
    CARBON_ASSIGN(data_lock.database_lock, lock_out_other_servers(fs::weakly_canonical(file) += "-lock", file));
  }
  CARBON_ASSIGN(data_lock.database, open_database(settings));
  return data_lock;
}

SpillFolder::SpillFolder(const std::optional<DataFolder>& inside)
    : path_(fs::absolute(inside ? inside->path() / "spill"
                                : fs::path(environment("TMPDIR").value_or("/tmp")) /
                                      ("carbon-spill-" + Uuid::random().hex()))) {
  remove();
}

SpillFolder::~SpillFolder() { remove(); }

void SpillFolder::remove() const {
  std::error_code left_behind;
  fs::remove_all(path_, left_behind);
}

bool has_builtin_store(const Settings& settings) { return fs::exists(store_secret_file(settings)); }

Result<catalog::BuiltinPtr> open_builtin_store(const Settings& settings) {
  const fs::path file = store_secret_file(settings);
  CARBON_TRY(make_private_folder(file.parent_path()));
  CARBON_ASSIGN(std::string secret, read_or_generate(file, identity::generate_secret()));
  return storage::BuiltinStore::open({file.parent_path(), std::move(secret), settings.reserved_disk_bytes},
                                     system_clock());
}

}  // namespace carbon::server
