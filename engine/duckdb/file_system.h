#pragma once

#include <map>
#include <mutex>

#include "engine/duckdb/connection.h"
#include "engine/lake/table_files.h"

namespace carbon::engine::duck {

/// The objects in storage that DuckDB may open, each with the key of the table that names it. To DuckDB there are no
/// others. Safe to share between threads.
class OpenableFiles {
 public:
  struct File {
    std::shared_ptr<lake::TableFiles> table;
    std::int64_t size_bytes = 0;  ///< of one to read
  };

  /// Raises if another table has added it.
  void add(std::string path, File file);
  /// Raises if it has not been added.
  File find(const std::string& path);
  void clear();

 private:
  std::mutex mutex_;
  std::map<std::string, File> files_;
};

void add_file_system(Connection& connection, OpenableFiles& files);

}  // namespace carbon::engine::duck
