#include "catalog/draft.h"

#include "catalog/rows.h"

namespace carbon::catalog {

database::Statement select_retired(TenantId tenant, Uuid id) {
  return {"SELECT id FROM retired_ids WHERE tenant_id = $1 AND id = $2", {tenant, id}};
}

void Draft::touch(RowKind kind, std::string_view key) { touched_.insert(fmt::format("{} {}", row_kinds[kind], key)); }

void Draft::put(const Document& document) {
  touch(RowKind::document, document.kind + '/' + document.name);
  write(rows::store(document));
  state_.apply(std::span(&document, 1));
}

void Draft::put(const Tenant& tenant) {
  touch(RowKind::tenant, tenant.id);
  write(rows::store(tenant));
  state_.put(tenant);
}

void Draft::put(const TenantSettings& settings) {
  touch(RowKind::settings, tenant_);
  write(rows::store(tenant_, settings));
  state_.settings = settings;
}

void Draft::put(const identity::Subject& subject) {
  touch(RowKind::subject, subject.id);
  write(rows::store(tenant_, subject));
  state_.put(subject);
}

void Draft::put(const access::Grant& grant) {
  touch(RowKind::grant, grant.id);
  write(rows::store(tenant_, grant));
  state_.put(grant);
}

void Draft::put(const Namespace& space) {
  touch(RowKind::space, space.id);
  write(rows::store(tenant_, space));
  state_.put(space);
}

TablePtr Draft::put(const Table& table) {
  touch(RowKind::table, table.id);
  write(rows::store(tenant_, table));
  return state_.put(table);
}

ForeignPtr Draft::put(const Foreign& object) {
  touch(RowKind::foreign, object.id);
  write(rows::store(tenant_, object));
  return state_.put(object);
}

void Draft::put(ObjectId object, Labels labels) {
  if (labels == *state_.labels(object)) return;
  touch(RowKind::labels, object);
  write(rows::store(tenant_, object, labels));
  state_.put(object, std::move(labels));
}

void Draft::put(const access::Policy& policy) {
  touch(RowKind::policy, policy.id);
  write(rows::store(tenant_, policy));
  state_.put(policy);
}

void Draft::put(const Projection& projection) {
  touch(RowKind::projection, projection.id);
  write(rows::store(tenant_, projection));
  state_.put(projection);
}

void Draft::set_member(SubjectId container, SubjectId member, bool is_member) {
  write({is_member ? "INSERT INTO memberships (tenant_id, member_id, container_id) VALUES ($1, $2, $3)"
                     " ON CONFLICT DO NOTHING"
                   : "DELETE FROM memberships WHERE tenant_id = $1 AND member_id = $2 AND container_id = $3",
         {tenant_, member, container}});
  touch(RowKind::memberships, member);
  state_.set_member(container, member, is_member);
}

void Draft::erase(const Tenant& tenant) {
  writes_.append_range(rows::erase_all_of(tenant));
  touch(RowKind::tenant, tenant.id);
  state_.erase(tenant);
}

void Draft::erase(const identity::Subject& subject) {
  for (const access::Grant& grant : state_.grants_to(subject.id)) erase(grant);
  for (const SubjectId member : state_.members(subject.id)) set_member(subject.id, member, false);
  while (!state_.memberships(subject.id).empty()) set_member(state_.memberships(subject.id)[0], subject.id, false);
  write({"DELETE FROM subjects WHERE tenant_id = $1 AND id = $2", {tenant_, subject.id}});
  write({"DELETE FROM saved_queries WHERE tenant_id = $1 AND owner_id = $2", {tenant_, subject.id}});
  write({"DELETE FROM logins WHERE tenant_id = $1 AND principal_id = $2", {tenant_, subject.id}});
  if (identity::is_external(subject.name) && !tenant_.is_nil()) {
    write({"INSERT INTO deleted_outside_names (name, tenant_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
           {subject.name, tenant_}});
  }
  touch(RowKind::subject, subject.id);
  state_.erase(subject);
}

void Draft::erase(const access::Grant& grant) {
  write({"DELETE FROM grants WHERE tenant_id = $1 AND id = $2", {tenant_, grant.id}});
  touch(RowKind::grant, grant.id);
  state_.erase(grant);
}

void Draft::erase(const Namespace& space) {
  erase_grants_on(space.id);
  put(space.id, {});
  write({"DELETE FROM namespaces WHERE tenant_id = $1 AND id = $2", {tenant_, space.id}});
  write(rows::erase_upkeep_policy(tenant_, space.id));
  touch(RowKind::space, space.id);
  state_.erase(space);
}

void Draft::erase(const Table& table) {
  erase_grants_on(table.id);
  put(table.id, {});
  for (const access::PolicyPtr& policy : state_.policies_set_on(table.id)) erase(*policy);
  for (const ProjectionPtr& projection : state_.projections_of(table.id)) erase(*projection);
  writes_.append_range(rows::erase_all_of(tenant_, table));
  touch(RowKind::table, table.id);
  state_.erase(table);
}

void Draft::erase(const Foreign& object) {
  erase_grants_on(object.id);
  put(object.id, {});
  write({"DELETE FROM foreign_objects WHERE tenant_id = $1 AND id = $2", {tenant_, object.id}});
  write({"DELETE FROM lineage WHERE tenant_id = $1 AND source = $2", {tenant_, object.id_text()}});
  touch(RowKind::foreign, object.id);
  state_.erase(object);
}

void Draft::erase(const access::Policy& policy) {
  write({"DELETE FROM policies WHERE tenant_id = $1 AND id = $2", {tenant_, policy.id}});
  touch(RowKind::policy, policy.id);
  state_.erase(policy);
}

void Draft::erase(const Projection& projection) {
  write({"DELETE FROM projections WHERE tenant_id = $1 AND id = $2", {tenant_, projection.id}});
  touch(RowKind::projection, projection.id);
  state_.erase(projection);
}

void Draft::erase_grants_on(ObjectId object) {
  for (const access::Grant& grant : state_.grants_on(object)) erase(grant);
}

void Draft::add_revocation(const Revocation& revocation) {
  write({"INSERT INTO revocations (tenant_id, session_id, caller_id, expires_ms) VALUES ($1, $2, $3, $4)",
         {tenant_, revocation.session, revocation.caller, revocation.expires_ms}});
  touch(RowKind::revocation, revocation.session);
  state_.revocations.add(revocation);
}

void Draft::remove_revocation(Uuid session) {
  write({"DELETE FROM revocations WHERE tenant_id = $1 AND session_id = $2", {tenant_, session}});
  touch(RowKind::revocation, session);
  state_.revocations.remove(session);
}

void Draft::retire(Uuid id) {
  write({"INSERT INTO retired_ids (tenant_id, id) VALUES ($1, $2) ON CONFLICT DO NOTHING", {tenant_, id}});
}

void Draft::record(const identity::Caller& caller, ledger::Entry entry) {
  entry.seq = ++state_.revision.seq;
  entry.time_ms = now_ms_;
  entry.principal = caller.name;
  entry.acting_for = caller.acting_for();
  entry.channel = caller.channel;
  entry.operation = caller.operation;
  entries_.push_back(std::move(entry));
}

Result<Draft*> Draft::enter(TenantId tenant) {
  if (const auto known = std::ranges::find(entered_, tenant, &Draft::tenant); known != entered_.end()) return &*known;
  CARBON_TRY(ledger::lock_revision(transaction_, tenant));
  CARBON_ASSIGN(const StatePtr inside,
                load_state(transaction_, tenant, memory_ != nullptr ? (*memory_)[tenant].last() : nullptr));
  return &entered_.emplace_back(tenant, *inside, transaction_, now_ms_);
}

bool Draft::finish() {
  for (const ledger::Entry& entry : entries_) {
    state_.revision.token = Uuid::random();
    // The entries land together, so the last can name the rows for all.
    write(ledger::append(tenant_, entry, state_.revision.token,
                         &entry == &entries_.back() ? touched_ : std::set<std::string>()));
  }
  if (!entries_.empty()) write(ledger::store_revision(tenant_, state_.revision));
  bool wrote = !writes_.empty();
  for (database::Statement& statement : writes_) transaction_.defer(std::move(statement));
  for (Draft& inside : entered_) wrote = inside.finish() || wrote;
  return wrote;
}

}  // namespace carbon::catalog
