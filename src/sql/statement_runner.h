#pragma once

#include "base/waiters.h"
#include "sql/command.h"
#include "sql/probes.h"
#include "sql/queue.h"
#include "sql/sessions.h"
#include "sql/settle.h"

namespace carbon::sql {

/// The SQL door: runs the statements that were sent to this process. Safe to share between threads.
class StatementRunner {
 public:
  StatementRunner(catalog::Catalog& catalog, Options options, Commands commands = nullptr);
  ~StatementRunner();

  /// Statements are refused until this, and after stop().
  void open(Addresses addresses);
  /// Gives its statements some seconds to finish, and fails the rest. Engines call back, so the server must still
  /// serve.
  void stop();

  /// Records the statement and queues it. Its id is the caller's operation. Fails with unavailable if the tenant has
  /// too many, or the caller their share of those.
  Result<Statement> submit(const catalog::Context& context, Query query);
  /// The same on an engine that need not be the tenant's.
  /// Unless `commands` is null, it alone carries the statement out. Unless `stream` is null, it gets the result.
  Result<Statement> submit(const catalog::Context& context, Query query, const Engine& engine,
                           const Commands& commands = nullptr, StreamPtr stream = nullptr);
  /// Its owner may, and whoever manages access. For one that has ended it does nothing.
  Result<void> cancel(const catalog::Context& context, std::string_view id);
  /// The same with any failure, for the one who sent it.
  Result<void> end(const Statement& statement, const Failure& failure);
  /// Calls `resume` once, when the statement may have ended or after `timeout`. It does not block.
  void await(const Statement& statement, std::chrono::seconds timeout, Waiters::Resume resume);

  /// Empty until open().
  Addresses addresses();
  const Options& options() const { return options_; }
  Probes& probes() { return probes_; }

  /// To be called every second: takes leases on its longer statements, stops those that another replica has ended, and
  /// ends idle sessions.
  Result<void> poll();

 private:
  struct Task {
    catalog::Context context;
    Query query;
    const Engine& engine;
    Commands commands;
    Guard outer;  ///< of the statement in whose slot it runs, if it has none of its own
    StreamPtr stream;
    std::atomic<bool> abandoned = false;
    jobs::LeasePtr lease;  ///< for poll() alone

    TenantId tenant() const { return context.tenant().id; }
    OperationId id() const { return context.caller().operation; }
    Queue::Entry entry() const { return {tenant(), {context.caller().name, context.caller().acting_for()}, id()}; }
  };
  using TaskPtr = std::shared_ptr<Task>;

  Statement statement_of(const Task& task) const;
  Result<void> run_within(const TaskPtr& task);
  Result<void> record(const catalog::Context& context, const Statement& statement) const;
  /// Hands the pool each statement that may start. The mutex must be held.
  void start_due();
  void run(Task& task);
  /// Settles it as failed, with one try, and gives whether that is known to be stored.
  bool fail(const Task& task, const Failure& failure);
  /// Settles it, trying again for as long as the database fails: it stays this process's, so its callers go on waiting
  /// and get its true outcome. Gives false if it was ended in another way.
  bool conclude(const Task& task, Result<Finished> outcome, const Readings& readings);
  /// It is no longer this process's to run, and those who wait for it look again.
  void release(OperationId id);
  std::vector<TaskPtr> tasks();
  Result<void> watch(Task& task);
  Result<void> settle_as_lost(const jobs::Job& lapsed);

  catalog::Catalog& catalog_;
  const Options options_;
  const Commands commands_;
  Sessions sessions_{options_};
  Probes probes_{options_};
  Waiters waiters_;
  std::mutex mutex_;
  std::condition_variable released_;
  Addresses addresses_;  ///< set once, before any task
  bool is_open_ = false;
  std::map<OperationId, TaskPtr> tasks_;
  Queue queue_{options_};
  WorkerPool pool_;
};

}  // namespace carbon::sql
