#pragma once

#include <map>
#include <set>
#include <shared_mutex>
#include <unordered_map>

#include "iceberg/scan/positions.h"
#include "iceberg/scan/tasks.h"

namespace duckdb {
class BufferManager;
class ClientContext;
class DataChunk;
struct SelectionVector;
}  // namespace duckdb

namespace carbon::engine::duck {

class Source;

/// The values that some equality delete files name, which have the same columns and the same partition.
class DeletedValues {
 public:
  /// They count against DuckDB's limit on memory.
  DeletedValues(std::vector<std::int32_t> ids, duckdb::BufferManager& memory)
      : field_ids(std::move(ids)), memory_(memory) {}
  DeletedValues(const DeletedValues&) = delete;
  ~DeletedValues();

  /// Unless it has been read.
  void read(duckdb::ClientContext& context, Source& source, const iceberg::TableFile& deletes);
  /// `keys` has a column for each field, and is from a data file of that sequence number. Selects the rows that stay,
  /// and gives how many.
  std::size_t select_live(duckdb::DataChunk& keys, std::int64_t sequence_number, duckdb::SelectionVector& live) const;

  const std::vector<std::int32_t> field_ids;

 private:
  duckdb::BufferManager& memory_;
  std::size_t reserved_bytes_ = 0;
  mutable std::shared_mutex mutex_;
  std::set<std::string, std::less<>> files_;
  std::unordered_map<std::string, std::int64_t> last_deleted_;  ///< the highest sequence number, by key
};

/// Reads each of a source's delete files once. Failures are raised. Safe to share between threads.
class Deletes {
 public:
  explicit Deletes(Source& source) : source_(source) {}

  iceberg::Positions positions_in(duckdb::ClientContext& context, const iceberg::Task& task);
  std::set<const DeletedValues*> values_in(duckdb::ClientContext& context, const iceberg::Task& task);

  /// Rows that the statement itself has removed, by their file's path. Set before a scan begins.
  std::map<std::string, iceberg::Positions, std::less<>> removed;

 private:
  struct PositionFile {
    std::mutex mutex;
    std::optional<std::map<std::string, iceberg::Positions, std::less<>>> by_path;
  };

  void add_from_file(duckdb::ClientContext& context, const iceberg::TableFile& deletes, std::string_view data_path,
                     iceberg::Positions& all);

  Source& source_;
  std::mutex mutex_;
  std::map<std::string, PositionFile, std::less<>> shared_files_;  ///< those that are for several data files
  std::map<std::tuple<std::int32_t, std::string, std::string>, DeletedValues> values_;  ///< by spec, partition and ids
};

}  // namespace carbon::engine::duck
