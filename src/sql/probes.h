#pragma once

#include <atomic>
#include <map>

#include "base/clock.h"
#include "base/worker_pool.h"
#include "sql/engines.h"

namespace carbon::sql {

/// Finds out whether the engines are up, by starting each as a statement would. Safe to share between threads.
class Probes {
 public:
  using Findings = std::map<std::string_view, Result<void>>;  ///< by engine

  explicit Probes(const Options& options) : options_(options) {}

  /// Calls `done` once, with findings that are no older than this call. Those who ask together share one look.
  void look(const std::function<void(const Findings&)>& done);
  /// Later looks fail at once.
  void stop() { stopping_ = true; }

 private:
  Result<void> probe(const Engine& engine) const;

  const Options& options_;
  std::atomic<bool> stopping_ = false;
  Instant looked_at_;  ///< like the next, only for the pool's one thread
  Findings findings_;
  WorkerPool pool_{{.threads = 1, .threads_per_lane = 1, .waiting_per_lane = SIZE_MAX, .gives_way = true}};
};

}  // namespace carbon::sql
