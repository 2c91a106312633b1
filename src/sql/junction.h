#pragma once

#include "base/waiters.h"
#include "sql/probes.h"
#include "sql/queue.h"
#include "sql/sessions.h"
#include "sql/settle.h"

namespace carbon::sql {

/// The SQL door: runs the statements that were sent to this process. Safe to share between threads.
class Junction {
 public:
  /// Carries out a statement that is Carbon's own and no engine's, and gives a SELECT of its outcome to run in its
  /// place. For any other it gives nothing.
  using Commands = std::function<Result<std::optional<std::string>>(const catalog::Context&, const std::string& text,
                                                                    const std::function<Result<void>()>& still_wanted)>;

  Junction(catalog::Catalog& catalog, Options options, Commands commands = nullptr);
  ~Junction();

  /// Statements are refused until this, and after stop().
  void open(Addresses addresses);
  /// Gives its statements some seconds to finish, and fails the rest. Engines call back, so the server must still
  /// serve.
  void stop();

  /// Records the statement and queues it. Its id is the caller's operation. Fails with unavailable if the tenant has
  /// too many, or the caller their share of those.
  Result<Statement> submit(const catalog::Context& context, Query query);
  /// The same on an engine that need not be the tenant's.
  Result<Statement> submit(const catalog::Context& context, Query query, const Engine& engine);
  /// Its owner may, and whoever manages access. For one that has ended it does nothing.
  Result<void> cancel(const catalog::Context& context, std::string_view id);
  /// Calls `resume` once, when the statement may have ended or after `timeout`. It does not block.
  void await(const Statement& statement, std::chrono::seconds timeout, Waiters::Resume resume);

  /// Empty until open().
  Addresses addresses();
  const Options& options() const { return options_; }
  Probes& probes() { return probes_; }

  /// To be called every second: vouches for its statements, and stops those that another replica has ended.
  Result<void> keep_alive();
  /// Every few seconds: settles the statements of replicas that have died, and deletes what has expired.
  Result<void> sweep();

 private:
  struct Job {
    catalog::Context context;
    Query query;
    const Engine& engine;
    std::atomic<bool> abandoned = false;

    TenantId tenant() const { return context.tenant().id; }
    OperationId id() const { return context.caller().operation; }
    Queue::Entry entry() const { return {tenant(), {context.caller().name, context.caller().acting_for()}, id()}; }
  };
  using JobPtr = std::shared_ptr<Job>;

  Result<void> record(const catalog::Context& context, const Statement& statement) const;
  /// Hands the pool each statement that may start. The mutex must be held.
  void start_due();
  void run(Job& job);
  /// Settles it as failed, with one try, and gives whether that is known to be stored.
  bool fail(const Job& job, const Failure& failure);
  /// Settles it, trying again for as long as the database fails: it stays this process's, so its callers go on waiting
  /// and get its true outcome. Gives false if it was ended in another way.
  bool conclude(const Job& job, Result<Finished> outcome, const Readings& readings);
  /// It is no longer this process's to run, and those who wait for it look again.
  void release(OperationId id);
  std::vector<JobPtr> jobs();
  Result<void> settle_orphans();

  catalog::Catalog& catalog_;
  const Options options_;
  const Commands commands_;
  Sessions sessions_{options_};
  Probes probes_{options_};
  Waiters waiters_;
  std::mutex mutex_;
  std::condition_variable released_;
  Addresses addresses_;  ///< set once, before any job
  bool is_open_ = false;
  std::map<OperationId, JobPtr> jobs_;
  Queue queue_{options_};
  WorkerPool pool_;
};

}  // namespace carbon::sql
