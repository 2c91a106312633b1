#pragma once

#include <list>
#include <set>
#include <vector>

#include "database/database.h"
#include "identity/caller.h"
#include "state/loading.h"
#include "state/memory.h"

namespace carbon::catalog {

/// Selects a row if the id is that of a table or tenant that is gone, or the UUID of a staged create that has expired.
database::Statement select_retired(TenantId tenant, Uuid id);

/// A tenant's next state, and the statements that make the database agree with it. Dropping a draft undoes it. It
/// checks nothing: rights and conflicts are for Change and the use cases.
class Draft {
 public:
  /// With `memory`, enter() reads only what has changed since the state that is there.
  Draft(const Registry& registry, TenantId tenant, State base, database::Transaction& transaction, std::int64_t now_ms,
        Memory* memory = nullptr)
      : registry_(registry),
        tenant_(tenant),
        state_(std::move(base)),
        transaction_(transaction),
        now_ms_(now_ms),
        memory_(memory) {}

  TenantId tenant() const { return tenant_; }
  const State& state() const { return state_; }
  std::int64_t now_ms() const { return now_ms_; }
  /// For reading under the tenant's lock. It does not yet have this draft's own writes.
  database::Transaction& transaction() { return transaction_; }

  void put(const Document& document);
  void put(const Tenant& tenant);
  void put(const TenantSettings& settings);
  void put(const identity::Subject& subject);
  void put(const access::Grant& grant);
  void put(const Namespace& space);
  TablePtr put(const Table& table);
  ForeignPtr put(const Foreign& object);
  void put(ObjectId object, Labels labels);
  void put(const access::Policy& policy);
  /// For ObjectKind::put().
  void put(const Registered& object, database::Statement store);
  void set_member(SubjectId container, SubjectId member, bool is_member);

  /// Each takes with it all rows that refer to the thing.
  void erase(const Tenant& tenant);

  void erase(const identity::Subject& subject);
  void erase(const access::Grant& grant);
  void erase(const Namespace& space);
  void erase(const Table& table);
  void erase(const Foreign& object);
  void erase(const access::Policy& policy);
  void erase(const Registered& object);
  void erase_grants_on(ObjectId object);

  // For the draft of `revocation_list`.
  void add_revocation(const Revocation& revocation);
  void remove_revocation(Uuid session);

  /// See select_retired().
  void retire(Uuid id);

  /// For rows that a State does not hold.
  void write(database::Statement statement) { writes_.push_back(std::move(statement)); }
  /// Appends to the ledger, which moves the revision. Whatever alters the state must be recorded.
  void record(const identity::Caller& caller, ledger::Entry entry);

  /// In the platform's draft: locks a tenant too, and gives its draft, which is stored or dropped with this one. Never
  /// the other way round, which could deadlock.
  Result<Draft*> enter(TenantId tenant);
  const std::list<Draft>& entered() const { return entered_; }

  /// Defers all statements, the new revision's among them, to the transaction, and says if there were any. Call once.
  bool finish();

 private:
  void touch(std::string_view kind, std::string_view key);
  void store(const auto& kind, Uuid key, const auto& item);
  void erase_row(const RowKind& kind, Uuid key);
  void erase_object(const RowKind& kind, ObjectId id);

  const Registry& registry_;
  TenantId tenant_;
  State state_;
  database::Transaction& transaction_;
  std::int64_t now_ms_;
  Memory* memory_;
  std::vector<database::Statement> writes_;
  std::vector<ledger::Entry> entries_;
  std::set<std::string> touched_;
  std::list<Draft> entered_;
};

}  // namespace carbon::catalog
