#include "state/draft.h"

#include "base/text.h"
#include "state/rows.h"

namespace carbon::catalog {

database::Statement select_retired(TenantId tenant, Uuid id) {
  return {"SELECT id FROM retired_ids WHERE tenant_id = $1 AND id = $2", {tenant, id}};
}

using rows::core;

void Draft::touch(std::string_view kind, std::string_view key) { touched_.insert(concat(kind, " ", key)); }

void Draft::store(const auto& kind, Uuid key, const auto& item) {
  touch(kind.name, key.hex());
  write(kind.mapping.store(tenant_, item));
}

void Draft::erase_row(const RowKind& kind, Uuid key) {
  touch(kind.name, key.hex());
  write({kind.erase_one, {tenant_, key}});
  writes_.append_range(registry_.clean_up(kind.name, {tenant_, key}));
  kind.forget(state_, key);
}

void Draft::erase_object(const RowKind& kind, ObjectId id) {
  erase_grants_on(id);
  put(id, {});
  for (const RegisteredPtr& child : state_.registered_in(id)) erase(*child);
  writes_.append_range(registry_.clean_up(Registry::any_object, {tenant_, id}));
  erase_row(kind, id);
}

void Draft::put(const Document& document) {
  touch("document", document.kind + '/' + document.name);
  write(rows::store(document));
  state_.apply(std::span(&document, 1));
}

void Draft::put(const Tenant& tenant) {
  touch(core().tenant.name, tenant.id.hex());
  write(rows::store(tenant));
  state_.put(tenant);
}

void Draft::put(const TenantSettings& settings) {
  store(core().settings, tenant_, settings);
  state_.settings = settings;
}

void Draft::put(const identity::Subject& subject) {
  store(core().subject, subject.id, subject);
  state_.put(subject);
}

void Draft::put(const access::Grant& grant) {
  store(core().grant, grant.id, grant);
  state_.put(grant);
}

void Draft::put(const Namespace& space) {
  store(core().space, space.id, space);
  state_.put(space);
}

TablePtr Draft::put(const Table& table) {
  store(core().table, table.id, table);
  return state_.put(table);
}

ForeignPtr Draft::put(const Foreign& object) {
  store(core().foreign, object.id, object);
  return state_.put(object);
}

void Draft::put(ObjectId object, Labels labels) {
  if (labels == *state_.labels(object)) return;
  if (labels == Labels()) return erase_row(core().labels, object);
  store(core().labels, object, rows::LabelsOf{object, labels});
  state_.put(object, std::move(labels));
}

void Draft::put(const access::Policy& policy) {
  store(core().policy, policy.id, policy);
  state_.put(policy);
}

void Draft::put(const Registered& object, database::Statement store) {
  touch(object.kind->name, object.id.hex());
  write(std::move(store));
  state_.put(object);
}

void Draft::set_member(SubjectId container, SubjectId member, bool is_member) {
  write({is_member ? "INSERT INTO memberships (tenant_id, member_id, container_id) VALUES ($1, $2, $3)"
                     " ON CONFLICT DO NOTHING"
                   : "DELETE FROM memberships WHERE tenant_id = $1 AND member_id = $2 AND container_id = $3",
         {tenant_, member, container}});
  touch(core().memberships.name, member.hex());
  state_.set_member(container, member, is_member);
}

void Draft::erase(const Tenant& tenant) {
  if (tenant.id == tenant_) writes_.append_range(registry_.clean_up(core().tenant.name, {tenant_}));
  touch(core().tenant.name, tenant.id.hex());
  state_.erase(tenant);
}

void Draft::erase(const identity::Subject& subject) {
  for (const access::Grant& grant : state_.grants_to(subject.id)) erase(grant);
  for (const SubjectId member : state_.members(subject.id)) set_member(subject.id, member, false);
  while (!state_.memberships(subject.id).empty()) set_member(state_.memberships(subject.id)[0], subject.id, false);
  if (identity::is_external(subject.name) && !tenant_.is_nil()) {
    write({"INSERT INTO deleted_outside_names (name, tenant_id) VALUES ($1, $2) ON CONFLICT DO NOTHING",
           {subject.name, tenant_}});
  }
  erase_row(core().subject, subject.id);
}

void Draft::erase(const access::Grant& grant) { erase_row(core().grant, grant.id); }
void Draft::erase(const access::Policy& policy) { erase_row(core().policy, policy.id); }
void Draft::erase(const Namespace& space) { erase_object(core().space, space.id); }

void Draft::erase(const Registered& object) { erase_object(*object.kind, object.id); }

void Draft::erase(const Foreign& object) {
  for (const access::PolicyPtr& policy : state_.policies_set_on(object.id)) erase(*policy);
  erase_object(core().foreign, object.id);
}

void Draft::erase(const Table& table) {
  for (const access::PolicyPtr& policy : state_.policies_set_on(table.id)) erase(*policy);
  erase_object(core().table, table.id);
}

void Draft::erase_grants_on(ObjectId object) {
  for (const access::Grant& grant : state_.grants_on(object)) erase(grant);
}

void Draft::add_revocation(const Revocation& revocation) {
  store(core().revocation, revocation.session, revocation);
  state_.revocations.add(revocation);
}

void Draft::remove_revocation(Uuid session) { erase_row(core().revocation, session); }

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
                load_state(registry_, transaction_, tenant, memory_ != nullptr ? (*memory_)[tenant]->last() : nullptr));
  return &entered_.emplace_back(registry_, tenant, *inside, transaction_, now_ms_);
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
