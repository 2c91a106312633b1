#pragma once

#include "server/data_folder.h"
#include "server/settings.h"

namespace carbon::server {

/// The data folder and the database, held against other servers where they cannot be shared.
struct DataLock {
  /// On PostgreSQL the default folder is done without if it cannot be had, as by a second replica on one machine.
  static Result<DataLock> hold(const Settings& settings);

  std::optional<DataFolder> folder;
  Descriptor database_lock;
  std::unique_ptr<database::Database> database;
};

/// Where this server's engines may write. It is made on first use, and removed at the start and the end.
class SpillFolder {
 public:
  explicit SpillFolder(const std::optional<DataFolder>& inside);
  SpillFolder(const SpillFolder&) = delete;
  SpillFolder& operator=(const SpillFolder&) = delete;
  ~SpillFolder();

  const std::filesystem::path& path() const { return path_; }

 private:
  void remove() const;

  std::filesystem::path path_;
};

std::filesystem::path sqlite_file(const Settings& settings);
/// With no hold on it, which is enough for reading.
Result<std::unique_ptr<database::Database>> open_database(const Settings& settings);

bool has_builtin_store(const Settings& settings);
/// Makes it if need be.
Result<catalog::BuiltinPtr> open_builtin_store(const Settings& settings);

}  // namespace carbon::server
