#pragma once

#include "base/waiters.h"
#include "base/worker_pool.h"
#include "iceberg/scan/task_page.h"
#include "planning/manifests.h"
#include "planning/plans.h"

namespace carbon::planning {

enum class Client : bool { other, pyiceberg };

/// Plans the scans that were sent to this process, on threads of its own. Every call for a table needs
/// TABLE_READ_DATA on it. Safe to share between threads.
class Planner {
 public:
  struct Task;
  using TaskPtr = std::shared_ptr<Task>;
  /// Is told of each plan that ends here.
  using Observer = std::function<void(const std::string& tenant, std::string_view state, const iceberg::Tally&)>;

  Planner(catalog::Catalog& catalog, const Options& options, Observer observer);
  ~Planner() { stop(); }

  /// Fails the plans that have not ended, and all later ones.
  void stop();

  /// Checks a PlanTableScanRequest and queues it.
  Result<TaskPtr> submit(const catalog::Context& context, const catalog::TableName& name, const json::Value& request,
                         Client client);
  /// Calls `resume` once, when the task has ended or has had its `plan_wait_ms`. It does not block.
  void await(const Task& task, Waiters::Resume resume);
  /// The plan with its first page. Unless that is all of it, any replica can find it from now on. Call once.
  Result<Plan> report(Task& task);

  /// The caller's own plan, with one of its pages if it has that. Fails with no_such_plan.
  Result<Plan> find(const catalog::Context& context, const catalog::TableName& name, std::string_view id,
                    std::int64_t page);
  /// Calls `resume` once, when a plan that was found as submitted is worth another look. It does not block.
  void await(Uuid plan, Waiters::Resume resume);
  Result<void> cancel(const catalog::Context& context, const catalog::TableName& name, std::string_view id);

  iceberg::ManifestCache& cache() { return cache_; }

 private:
  void run(Task& task);
  Result<void> add_page(Task& task, std::string tasks);
  Result<void> store(Task& task);
  void finish(Task& task, Result<void> outcome, const iceberg::Tally& tally);
  std::vector<TaskPtr> tasks();

  const Options options_;
  const Observer observer_;
  iceberg::ManifestCache cache_;
  Plans plans_;
  Waiters waiters_;
  std::mutex mutex_;
  std::map<Uuid, TaskPtr> tasks_;  ///< those that have not ended
  WorkerPool pool_;
};

}  // namespace carbon::planning
