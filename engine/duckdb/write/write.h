#pragma once

#include "engine/duckdb/scan/source.h"
#include "iceberg/write/settings.h"
#include "iceberg/write/snapshot_writer.h"

namespace carbon::engine::duck {

/// What a statement does to its table, gathered as its operators run. Safe to share between threads.
class Write {
 public:
  /// Raises if the table's properties or its partition spec cannot be followed.
  explicit Write(std::shared_ptr<Source> of);

  void add(std::vector<iceberg::TableFile> files);

  enum class Removal : bool { deletion, update };
  /// Each row is a number from Source::note_opened() and a position. Gives how many had not been removed yet. Raises if
  /// a row is updated and also updated or deleted again, since its outcome would be chance.
  std::size_t remove(std::span<const std::pair<std::uint64_t, std::uint64_t>> rows, Removal how);

  const std::shared_ptr<Source> target;
  const iceberg::WriteSettings settings;

  // These are for when the operators have ended.
  struct Removed {
    iceberg::Positions all;
    iceberg::Positions updated;
  };
  std::map<std::uint64_t, Removed> removed;  ///< by file number
  iceberg::FileChange change;

 private:
  std::mutex mutex_;
};

}  // namespace carbon::engine::duck
