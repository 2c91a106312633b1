#pragma once

#include <condition_variable>
#include <functional>
#include <thread>

#include "base/worker_pool.h"
#include "state/memory.h"

namespace carbon::catalog {

/// Keeps memory exact on a database that other replicas change. One read of the revisions serves all who wait, and a
/// tenant that has moved is caught up before they go on. Safe to share between threads.
class RevisionReader {
 public:
  /// Is called once, on any thread, and must be quick.
  using Done = std::move_only_function<void(const Result<void>&)>;

  RevisionReader(const Registry& registry, database::Database& database, Memory& memory);

  /// Brings the platform and the tenant, as far as they are in memory, up to all that was acknowledged before the call.
  /// Does not block.
  void confirm(TenantId tenant, Done done);

 private:
  using Waiting = std::map<TenantId, std::vector<Done>>;

  void work(const std::stop_token& stop);
  Result<void> serve(Waiting& waiting);

  const Registry& registry_;
  database::Database& database_;
  Memory& memory_;
  std::mutex mutex_;
  std::condition_variable_any wake_;
  Waiting waiting_;
  /// Set while the database is slow to fail. Requests then get it at once, and only prompt another try.
  std::optional<Error> outage_;
  WorkerPool catching_up_{{.threads = 4, .threads_per_lane = 1, .waiting_per_lane = SIZE_MAX}};
  std::jthread thread_;
};

}  // namespace carbon::catalog
