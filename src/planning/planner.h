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
  struct Job;
  using JobPtr = std::shared_ptr<Job>;
  /// Is told of each plan that ends here.
  using Observer = std::function<void(const std::string& tenant, std::string_view state, const iceberg::Tally&)>;

  Planner(catalog::Catalog& catalog, const Options& options, Observer observer);
  ~Planner() { stop(); }

  /// Fails the plans that have not ended, and all later ones.
  void stop();

  /// Checks a PlanTableScanRequest and queues it.
  Result<JobPtr> submit(const catalog::Context& context, const catalog::TableName& name, const json::Value& request,
                        Client client);
  /// Calls `resume` once, when the job has ended or has had its `plan_wait_ms`. It does not block.
  void await(const Job& job, Waiters::Resume resume);
  /// The plan with its first page. Unless that is all of it, any replica can find it from now on. Call once.
  Result<Plan> report(Job& job);

  /// The caller's own plan, with one of its pages if it has that. Fails with no_such_plan.
  Result<Plan> find(const catalog::Context& context, const catalog::TableName& name, std::string_view id,
                    std::int64_t page);
  /// Calls `resume` once, when a plan that was found as submitted is worth another look. It does not block.
  void await(Uuid plan, Waiters::Resume resume);
  Result<void> cancel(const catalog::Context& context, const catalog::TableName& name, std::string_view id);

  iceberg::ManifestCache& cache() { return cache_; }

  /// To be called every second: vouches for its plans, stops those that were cancelled, and deletes the expired.
  Result<void> tend();

 private:
  void run(Job& job);
  Result<void> add_page(Job& job, std::string tasks);
  Result<void> store(Job& job);
  void finish(Job& job, Result<void> outcome, const iceberg::Tally& tally);
  std::vector<JobPtr> jobs();

  const Options options_;
  const Observer observer_;
  iceberg::ManifestCache cache_;
  Plans plans_;
  Waiters waiters_;
  std::mutex mutex_;
  std::map<Uuid, JobPtr> jobs_;  ///< those that have not ended
  WorkerPool pool_;
};

}  // namespace carbon::planning
