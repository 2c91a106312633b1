#pragma once

#include <atomic>

#include "facts/options.h"
#include "facts/quality/judge.h"
#include "facts/quality/queue.h"

namespace carbon::facts {

/// Runs the checks of the tables that are due, on threads of its own.
class Checker {
 public:
  Checker(catalog::Catalog& catalog, sql::Junction& junction, iceberg::ManifestCache& cache, const Options& options);
  ~Checker() { stop(); }

  /// To be called several times a second.
  Result<void> tend();
  /// The runs under way are left to the next replica, or the next start.
  void stop();

 private:
  Result<void> run(TenantId tenant, ObjectId table);
  /// Gives when time alone calls for the next run.
  Result<std::optional<std::int64_t>> run_checks(TenantId tenant, ObjectId table, Turn& turn);

  catalog::Catalog& catalog_;
  sql::Junction& junction_;
  iceberg::ManifestCache& cache_;
  const Options options_;
  std::atomic<bool> is_stopping_ = false;
  std::mutex mutex_;
  std::set<std::pair<TenantId, ObjectId>> busy_;
  WorkerPool pool_;
};

}  // namespace carbon::facts
