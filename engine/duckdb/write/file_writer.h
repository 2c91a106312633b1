#pragma once

#include <deque>
#include <future>

#include "engine/duckdb/write/parquet_file.h"

namespace carbon::engine::duck {

/// Writes row groups to files in the order in which they come, and starts a new file at the target size and for another
/// partition. A few groups at a time are encoded and stored on threads of their own, and no more are held, however many
/// partitions there are. Failures are raised. Safe to share between threads.
class FileWriter {
 public:
  /// What the rows of a file have in common.
  struct Place {
    std::int32_t spec_id = 0;
    std::string partition;        ///< as ContentFile has it
    std::string referenced_file;  ///< of position deletes

    bool operator==(const Place&) const = default;
  };

  struct Kind {
    iceberg::Content content = iceberg::Content::data;
    std::vector<iceberg::Field> fields;
    iceberg::MetricsModes metrics;
    std::optional<std::int64_t> sort_order_id;
  };

  FileWriter(duckdb::ClientContext& context, const Write& write, Kind kind);

  RowGroup new_group() const;
  bool is_full(const duckdb::ColumnDataCollection& group) const;
  void add(const Place& place, RowGroup group);
  std::vector<iceberg::TableFile> finish();

 private:
  struct File;
  struct Job {
    std::shared_future<void> done;
    std::size_t held_bytes;
  };

  bool has_reached_target(File& file) const;
  void start(std::size_t held_bytes, std::move_only_function<void(const std::shared_future<void>& previous)> work);
  void wait_until(std::size_t jobs, std::size_t held_bytes);
  void end_file();

  duckdb::ClientContext& context_;
  const Write& write_;
  const Kind kind_;
  const OpenParquet open_;
  const std::size_t max_held_bytes_;
  std::mutex mutex_;
  std::deque<iceberg::TableFile> written_;
  std::size_t held_bytes_ = 0;
  std::shared_ptr<File> file_;
  std::shared_future<void> last_of_file_;
  std::deque<Job> jobs_;  ///< last, so that they end first
};

}  // namespace carbon::engine::duck
