#pragma once

#include <atomic>

#include "base/worker_pool.h"
#include "sql/statement_runner.h"
#include "upkeep/open_table.h"
#include "upkeep/runs.h"

namespace carbon::upkeep {

/// Runs upkeep as jobs, and looks at tables for those who ask. Safe to share between threads.
class Maintainer {
 public:
  enum class Survey : std::uint8_t { health, dry_run, size, recent_sizes };
  /// A table's Health or Sizes, or the Steps of a run.
  using Done = std::function<void(Result<json::Object>)>;

  Maintainer(catalog::Catalog& catalog, sql::StatementRunner& statements, const Options& options);
  ~Maintainer() { stop(); }

  /// Interrupts the surveys.
  void stop();

  const Options& options() const { return options_; }

  /// Looks at a table with the caller's rights, which must include TABLE_READ_DATA, and changes nothing. It does not
  /// block, and calls `done` once.
  void survey(const catalog::Context& context, ObjectId table, Survey what, const Done& done);

 private:
  Result<void> run(jobs::Lease& lease);
  Result<OpenTable> look(jobs::Lease& lease);
  Result<void> check_running() const;

  catalog::Catalog& catalog_;
  sql::StatementRunner& statements_;
  const Options options_;
  std::atomic<bool> stopping_ = false;
  WorkerPool surveys_;
};

}  // namespace carbon::upkeep
