#pragma once

#include <atomic>
#include <mutex>

#include "base/pipe.h"
#include "base/worker_pool.h"
#include "connections/connections.h"
#include "connections/substitute.h"

namespace carbon::connections {

struct ScanRequest {
  catalog::Path coordinate;
  std::vector<std::string> columns;
  std::vector<std::string> types;  ///< of each, as the engine was told when it planned
  json::Value filter;
  bool is_restricted = false;  ///< so that no failure may quote a value
  SubstitutePtr substitute;
};

/// Fails with unprocessable unless the column's type holds the value exactly.
Result<void> check_value(const catalog::Path& coordinate, const Column& column, std::string_view value);

/// The rows of one scan, as the frames of wire.h.
class Scan {
 public:
  /// It waits only briefly, and gives nothing after the last frame. For one thread.
  std::optional<std::string> read();
  /// Does not block. The statement at the origin is stopped soon after.
  void abandon();

 private:
  friend class Scans;

  void produce(Origin::Login login, const ScanRequest& request);
  Result<void> copy_rows(Origin& origin, const ScanRequest& request);
  Result<void> copy_rows(const Substitute::Feed& feed, const ScanRequest& request);
  Result<void> send_row(const ScanRequest& request, std::span<const Column* const> columns,
                        std::span<const Origin::Cell> cells);
  void send_end() { pipe_.write(frames_ + static_cast<char>(Frame::end)); }

  std::string frames_;  ///< that the producer has not yet written to the pipe
  Pipe pipe_;
  std::mutex mutex_;
  bool is_abandoned_ = false;
  Origin* origin_ = nullptr;  ///< while it has one
};

/// Runs scans, each on a thread and a connection of its own. Safe to share between threads.
class Scans {
 public:
  /// Needs TABLE_READ_DATA. It does not wait for the origin. The caller must abandon the scan when done with it.
  Result<std::shared_ptr<Scan>> start(const catalog::Context& context, ScanRequest request);

  /// For a statement on the embedded engine, which calls only this replica. Null ends it.
  void set_substitute(OperationId statement, SubstitutePtr substitute);
  /// Null for any other statement.
  SubstitutePtr substitute_of(OperationId statement);

 private:
  std::mutex mutex_;
  std::map<OperationId, SubstitutePtr> substitutes_;
  WorkerPool pool_{{.threads = 256, .threads_per_lane = 64, .waiting_per_lane = 256}};
};

}  // namespace carbon::connections
