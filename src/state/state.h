#pragma once

#include <functional>
#include <tuple>

#include "base/persistent_map.h"
#include "ledger/ledger.h"
#include "state/model.h"
#include "state/revocations.h"
#include "state/setup.h"

namespace carbon::catalog {

/// One tenant's names, grants and pointers at one revision; for the platform, its operators and tenants. A copy costs
/// next to nothing and is independent. Look-ups give null for what is absent, and authorize nothing.
class State final : public access::Relations {
 public:
  /// Called in order of name until it returns false.
  template <class T>
  using Visit = std::function<bool(const std::shared_ptr<const T>&)>;

  ledger::Revision revision;
  TenantSettings settings;
  Revocations revocations;  ///< empty but in the state of `revocation_list`

  /// The platform's alone.
  const Setup& setup() const;
  void apply(std::span<const Document> documents);

  /// The platform has every tenant, and a tenant has itself until it is removed.
  TenantPtr tenant(TenantId id) const;
  TenantPtr tenant_named(std::string_view name) const;
  void scan_tenants(std::string_view after, const Visit<Tenant>& visit) const;
  void put(Tenant tenant);
  void erase(const Tenant& tenant);

  SubjectPtr subject(SubjectId id) const;
  SubjectPtr subject_named(identity::SubjectType type, std::string_view name) const;
  void scan_subjects(identity::SubjectType type, std::string_view after, const Visit<identity::Subject>& visit) const;
  void put(identity::Subject subject);
  void erase(const identity::Subject& subject);

  std::span<const SubjectId> memberships(SubjectId subject) const override;
  std::vector<SubjectId> members(SubjectId container) const;
  void set_member(SubjectId container, SubjectId member, bool is_member);

  std::optional<access::Grant> grant(GrantId id) const;
  std::span<const access::Grant> grants(SubjectId subject, ObjectId object) const override;
  std::vector<access::Grant> grants_to(SubjectId subject) const;
  std::vector<access::Grant> grants_on(ObjectId object) const;
  /// In order of id.
  void scan_grants(GrantId after, const std::function<bool(const access::Grant&)>& visit) const;
  std::vector<ObjectId> granted_objects(SubjectId subject) const override;
  void put(const access::Grant& grant);
  void erase(const access::Grant& grant);

  /// Whether an object of any kind has the id.
  bool has_object(ObjectId id) const { return table(id) || space(id) || foreign(id) || registered(id); }
  ObjectId parent(ObjectId object) const override;
  bool reaches(const access::Grant& on_tenant, ObjectId object) const override;
  access::Target target(ObjectId object) const;

  NamespacePtr space(ObjectId id) const;
  NamespacePtr space_named(ObjectId parent, std::string_view name) const;
  NamespacePtr space_at(std::span<const std::string> path) const;
  Path path_of(ObjectId space) const;
  void scan_spaces(ObjectId parent, std::string_view after, const Visit<Namespace>& visit) const;
  void put(Namespace space);
  void erase(const Namespace& space);

  /// In any stage.
  TablePtr table(ObjectId id) const;
  /// In order of id, in any stage.
  void scan_all_tables(ObjectId after, const Visit<Table>& visit) const;
  /// A live table or view.
  TablePtr table_named(ObjectId parent, std::string_view name) const;
  /// The live tables and views.
  void scan_tables(ObjectId parent, std::string_view after, const Visit<Table>& visit) const;
  /// Those that are not live.
  std::vector<TablePtr> inactive_in(ObjectId parent) const;
  TablePtr staged_with_uuid(std::string_view uuid) const;
  /// A table in any stage, but not `except`, one of whose locations holds `place` or lies below it.
  TablePtr overlapping(std::string_view place, ObjectId except = {}) const;
  /// The tables, in any stage, with a location at or below `place`. One may repeat.
  void scan_located_in(std::string_view place, const Visit<Table>& visit) const;
  TablePtr put(Table table);
  void erase(const Table& table);

  ForeignPtr foreign(ObjectId id) const;
  ForeignPtr foreign_named(ObjectId parent, std::string_view name) const;
  /// The connection's name, and the schema's and the table's as far as it goes.
  Path coordinate_of(ObjectId foreign) const;
  void scan_foreign(ObjectId parent, std::string_view after, const Visit<Foreign>& visit) const;
  /// All below it, each before those that are in it.
  std::vector<ForeignPtr> foreign_below(ObjectId parent) const;
  ForeignPtr put(Foreign object);
  void erase(const Foreign& object);

  /// Never null.
  LabelsPtr labels(ObjectId object) const;
  void put(ObjectId object, Labels labels);

  access::PolicyPtr policy(access::PolicyId id) const;
  /// In order of id.
  std::vector<access::PolicyPtr> policies() const;
  /// Those that were set on this very object.
  std::vector<access::PolicyPtr> policies_set_on(ObjectId object) const;
  std::vector<access::Binding> policies_on(ObjectId table) const override;
  std::vector<access::PolicyPtr> policies_looking_up(ObjectId table) const override;
  /// The tables and field ids on which a tag's policy falls, or would. It looks at every object that has labels.
  std::vector<std::pair<ObjectId, std::int32_t>> columns_under(const access::Policy& policy) const;
  void put(access::Policy policy);
  void erase(const access::Policy& policy);

  RegisteredPtr registered(ObjectId id) const;
  RegisteredPtr registered_named(const RowKind& kind, ObjectId parent, std::string_view name) const;
  /// Of every kind.
  std::vector<RegisteredPtr> registered_in(ObjectId parent) const;
  void put(Registered object);
  void erase(const Registered& object);

 private:
  using Child = std::tuple<ObjectId, std::string>;

  bool is_suspended(ObjectId object) const;
  bool is_view(ObjectId object) const;
  void index(const Table& table, bool present);

  std::shared_ptr<const Setup> setup_;
  PersistentMap<TenantId, TenantPtr> tenants_;
  PersistentMap<std::string, TenantPtr> tenant_names_;
  PersistentMap<SubjectId, SubjectPtr> subjects_;
  PersistentMap<std::tuple<identity::SubjectType, std::string>, SubjectPtr> subject_names_;
  PersistentMap<SubjectId, std::vector<SubjectId>> memberships_;
  PersistentMap<std::tuple<SubjectId, SubjectId>, SubjectId> members_;
  PersistentMap<GrantId, access::Grant> grants_;
  PersistentMap<std::tuple<SubjectId, ObjectId>, std::vector<access::Grant>> grants_by_subject_;
  PersistentMap<std::tuple<ObjectId, GrantId>, access::Grant> grants_by_object_;
  PersistentMap<ObjectId, NamespacePtr> spaces_;
  PersistentMap<Child, NamespacePtr> space_names_;
  PersistentMap<ObjectId, TablePtr> tables_;
  PersistentMap<Child, ObjectId> table_names_;
  PersistentMap<std::tuple<ObjectId, ObjectId>, ObjectId> inactive_;
  PersistentMap<std::string, ObjectId> staged_uuids_;
  PersistentMap<std::string, ObjectId> locations_;  ///< each with its final slash
  PersistentMap<ObjectId, ForeignPtr> foreign_;
  PersistentMap<Child, ForeignPtr> foreign_names_;
  PersistentMap<ObjectId, LabelsPtr> labels_;
  PersistentMap<access::PolicyId, access::PolicyPtr> policies_;
  PersistentMap<std::tuple<ObjectId, access::PolicyId>, access::PolicyPtr> policies_by_object_;
  PersistentMap<std::tuple<ObjectId, access::PolicyId>, access::PolicyPtr> policies_by_lookup_;
  PersistentMap<ObjectId, RegisteredPtr> registered_;
  PersistentMap<std::tuple<ObjectId, std::string_view, std::string>, RegisteredPtr> registered_names_;
};

using StatePtr = std::shared_ptr<const State>;

}  // namespace carbon::catalog
