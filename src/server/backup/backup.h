#pragma once

#include "server/backup/stored_tables.h"
#include "server/settings.h"

namespace carbon::server {

/// What went into the file.
struct Contents {
  json::Object header;
  std::size_t rows = 0;
  std::size_t files = 0;
  std::vector<Damage> damaged;
};

struct BackupRequest {
  std::string file;
  bool without_store = false;
  std::vector<std::string> allowed_damage;  ///< the ids of tables that may lack files
};

/// Writes one consistent snapshot of the catalog, which may be serving.
Result<Contents> back_up(Settings settings, const BackupRequest& request);

/// Puts a backup into an empty database, of either kind, and leaves the catalog paused.
Result<Contents> restore(Settings settings, const std::string& file);

/// A line for each table, and one for each fault.
std::string describe(std::span<const Damage> tables);

}  // namespace carbon::server
