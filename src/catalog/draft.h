#pragma once

#include <vector>

#include "catalog/state.h"
#include "database/database.h"
#include "identity/caller.h"

namespace carbon::catalog {

/// Selects a row if the id is that of a table that is gone, or the UUID of a staged create that has expired.
database::Statement select_retired(TenantId tenant, Uuid id);

/// A tenant's next state, and the statements that make the database agree with it. Dropping a draft undoes it. It
/// checks nothing: rights and conflicts are for Change and the use cases.
class Draft {
 public:
  Draft(TenantId tenant, State base, database::Transaction& transaction, std::int64_t now_ms)
      : tenant_(tenant), state_(std::move(base)), transaction_(transaction), now_ms_(now_ms) {}

  const State& state() const { return state_; }
  std::int64_t now_ms() const { return now_ms_; }
  /// For reading under the tenant's lock. It does not yet have this draft's own writes.
  database::Transaction& transaction() { return transaction_; }

  void put(const Tenant& tenant);
  void put(const TenantSettings& settings);
  void put(const identity::Subject& subject);
  void put(const access::Grant& grant);
  void put(const Namespace& space);
  TablePtr put(const Table& table);
  void set_member(SubjectId container, SubjectId member, bool is_member);

  /// These take with them the memberships and grants that name the thing.
  void erase(const identity::Subject& subject);
  void erase(const access::Grant& grant);
  void erase(const Namespace& space);
  void erase(const Table& table);
  void erase_grants_on(ObjectId object);

  /// See select_retired().
  void retire(Uuid id);

  /// For rows that a State does not hold.
  void write(database::Statement statement) { writes_.push_back(std::move(statement)); }
  /// Appends to the ledger, which moves the revision. Whatever alters the state must be recorded.
  void record(const identity::Caller& caller, ledger::Entry entry);

  /// Makes another tenant's draft part of this one's transaction. Only for a tenant that nobody can see yet.
  void include(Draft other);
  /// All statements, the new revision's among them. Call once.
  std::vector<database::Statement> finish();

 private:
  TenantId tenant_;
  State state_;
  database::Transaction& transaction_;
  std::int64_t now_ms_;
  std::vector<database::Statement> writes_;
  bool recorded_ = false;
};

}  // namespace carbon::catalog
