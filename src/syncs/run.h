#pragma once

#include "connections/scans.h"
#include "jobs/lease.h"
#include "sql/statement_runner.h"
#include "syncs/sync.h"

namespace carbon::syncs {

/// Stores a sync's position in the transaction of its statement's commit. Those statements run on the embedded engine,
/// which calls only this replica. Safe to share between threads.
class Commits {
 public:
  /// Until forget(), the statement's commit stores `next`, with the ids of the tables that it creates.
  void expect(OperationId statement, Sync next, Uuid version_before);
  void forget(OperationId statement);
  /// A CommitParticipant.
  Result<void> record(catalog::Change& change, const catalog::TablePtr& before, const catalog::Table& after,
                      const ledger::Entry& entry);

 private:
  struct Expected {
    Sync next;
    Uuid version_before;
    Position before;  ///< the same, but no commit changes it
  };
  std::mutex mutex_;
  std::map<OperationId, Expected> expected_;
};

/// What all syncs of a replica work with.
struct Runtime {
  catalog::Catalog& catalog;
  sql::StatementRunner& statements;
  connections::Scans& scans;
  const Options options;
  Commits commits;
};

/// One job's work on one sync.
class Run {
 public:
  Run(Runtime& of, jobs::Lease& held, Sync found) : runtime(of), lease(held), sync(std::move(found)) {}

  Runtime& runtime;
  jobs::Lease& lease;
  Sync sync;            ///< as it is stored
  Guard while_waiting;  ///< if set, check() calls it whenever it looks

  std::int64_t now_ms() const { return runtime.catalog.clock.now_ms(); }
  /// A request of its owner's, with an operation of its own.
  Result<catalog::Context> as_owner() const;
  /// Fails with canceled once the sync has been changed by another. It looks at most four times a second.
  Result<void> check();
  Guard guard() {
    return [this] { return check(); };
  }

  /// Without a commit. Fails as advance() does.
  Result<void> store(Sync next);
  /// Runs the statements as one block, whose commit stores `next`. If they change nothing, that is stored alone.
  Result<void> apply(std::span<const std::string> statements, std::vector<sql::Parameter> parameters,
                     connections::Substitute substitute, Sync next);

  /// Its tables in the embedded engine's SQL. The second fails with cannot_follow if the target is gone, has been
  /// written to by another, has lost a column, or has a policy that restricts the owner. It notes the checked schema.
  std::string source_sql(const std::string& table) const;
  static Result<std::string> target_sql(const catalog::View& view, Followed& table);

 private:
  Instant checked_;
  Uuid next_version_;  ///< that its own commit may have stored
};

}  // namespace carbon::syncs
