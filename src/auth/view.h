#pragma once

#include <optional>

#include "access/decision.h"
#include "state/draft.h"
#include "state/names.h"

namespace carbon::catalog {

class Context;

using access::Privilege;

/// A tenant at one revision, as one caller meets it. Here names become ids, and the decision is asked and audited:
/// what the caller cannot see fails as absent, and what they can see but not do fails as forbidden. It is for one
/// thread at a time.
class View {
 public:
  struct Found {
    TablePtr table;
    access::PrivilegeSet held;
    std::optional<access::PrivilegeSet> withheld;  ///< see Decision
  };

  View(const Context& context, StatePtr state, access::Actor actor)
      : context_(context), state_(std::move(state)), actor_(std::move(actor)) {}

  const Context& context() const { return context_; }
  const State& state() const { return *state_; }
  const access::Actor& actor() const { return actor_; }
  /// Its record, with the authorized paths as they are now.
  TenantPtr tenant() const;

  /// Leaves no access event. For listings, and for what a use case has to know beyond its one authorization.
  access::Decision decide(access::Target target) const {
    return revealed_ ? access::decide(*state_, actor_, target, *revealed_) : access::decide(*state_, actor_, target);
  }

  bool is_restricted(ObjectId table) const {
    return !state_->policies_on(table).empty() && decide({access::Level::table, table}).withheld;
  }

  /// The titles of those that restrict the caller on the table, in order.
  std::vector<std::string> policies_restricting(ObjectId table) const;
  std::vector<ObjectId> granted_objects() const { return access::granted_objects(*state_, actor_); }

  /// With no privilege `needed`, each of these asks only that the caller can see the object.
  Result<void> require_on_tenant(std::optional<Privilege> needed) const;
  Result<NamespacePtr> find_namespace(const Path& path, std::optional<Privilege> needed) const;
  /// A live table or view; of any kind, if none is given.
  Result<Found> find_table(std::optional<Kind> kind, const TableName& name, std::optional<Privilege> needed) const;
  Result<TablePtr> find_table(std::optional<Kind> kind, ObjectId id, std::optional<Privilege> needed) const;
  /// For one who has the privilege, or has it for the rows that policies leave them.
  Result<Found> find_under_policies(const TableName& name, Privilege needed) const;
  Result<Found> find_readable(const TableName& name) const {
    return find_under_policies(name, Privilege::table_read_data);
  }
  /// In any stage.
  Result<Found> check_table(const TablePtr& table, std::optional<Privilege> needed) const;
  /// A connection, or a schema or table of one that has an id.
  Result<ForeignPtr> find_foreign(const Path& coordinate, std::optional<Privilege> needed) const;
  /// An object of a governed kind that a capability has registered.
  Result<RegisteredPtr> find_registered(std::string_view kind, ObjectId id, std::optional<Privilege> needed) const;
  /// For an object that the caller is known to see.
  Result<void> require(access::Target target, Privilege needed) const;

  /// The namespace of that name, or null; the opaque one has two spellings. It authorizes nothing.
  NamespacePtr space_at(const Path& path) const;
  /// As much of the coordinate as has an id; null if not even the connection has. It authorizes nothing.
  ForeignPtr nearest_foreign(const Path& coordinate) const;
  /// The live table or view that a name or an id stands for, or null. It authorizes nothing.
  TablePtr resolve(const TableName& name) const;
  /// For one in the trash, the name that it had.
  TableName name_of(const Table& table) const;

 protected:
  /// For a state that is still edited.
  void remember_nothing() { revealed_.reset(); }

 private:
  /// Nothing if the target is hidden, which the caller words as absent.
  Result<std::optional<access::Decision>> authorize(access::Target target, std::optional<Privilege> needed) const;
  std::string describe(access::Target target) const;

  const Context& context_;
  StatePtr state_;
  access::Actor actor_;
  mutable std::optional<access::Revealed> revealed_ = access::Revealed();
};

/// A View under the tenant's lock, of a state that it edits.
class Change : public View {
 public:
  Change(const Context& context, Draft& draft, access::Actor actor)
      : View(context, StatePtr(StatePtr(), &draft.state()), std::move(actor)), draft_(draft) {
    remember_nothing();
  }

  Draft& draft() { return draft_; }

  /// Appends to the ledger in the caller's name.
  void record(ledger::Entry entry);
  /// The same about a table, whose name is added to the detail.
  void record(const Table& table, std::string type, json::Object detail);

  /// After a change to a policy, to a column's tags, or to what policies go by of a reader.
  void note_protection();

  /// What a repeated request is answered from. See idempotency.h.
  json::Object& outcome() { return outcome_; }

  /// Of the tables that it has given a new version, which its transaction cannot read yet.
  std::map<ObjectId, std::string> outlines;

 private:
  Draft& draft_;
  json::Object outcome_;
};

}  // namespace carbon::catalog
