#include "catalog/draft.h"

#include "catalog/rows.h"

namespace carbon::catalog {

database::Statement select_retired(TenantId tenant, Uuid id) {
  return {"SELECT id FROM retired_ids WHERE tenant_id = $1 AND id = $2", {tenant, id}};
}

void Draft::put(const Tenant& tenant) {
  write(rows::store(tenant));
  state_.put(tenant);
}

void Draft::put(const TenantSettings& settings) {
  write(rows::store(tenant_, settings));
  state_.settings = settings;
}

void Draft::put(const identity::Subject& subject) {
  write(rows::store(tenant_, subject));
  state_.put(subject);
}

void Draft::put(const access::Grant& grant) {
  write(rows::store(tenant_, grant));
  state_.put(grant);
}

void Draft::put(const Namespace& space) {
  write(rows::store(tenant_, space));
  state_.put(space);
}

TablePtr Draft::put(const Table& table) {
  write(rows::store(tenant_, table));
  return state_.put(table);
}

void Draft::set_member(SubjectId container, SubjectId member, bool is_member) {
  write({is_member ? "INSERT INTO memberships (tenant_id, member_id, container_id) VALUES ($1, $2, $3)"
                     " ON CONFLICT DO NOTHING"
                   : "DELETE FROM memberships WHERE tenant_id = $1 AND member_id = $2 AND container_id = $3",
         {tenant_, member, container}});
  state_.set_member(container, member, is_member);
}

void Draft::erase(const identity::Subject& subject) {
  for (const access::Grant& grant : state_.grants_to(subject.id)) erase(grant);
  for (const SubjectId member : state_.members(subject.id)) set_member(subject.id, member, false);
  while (!state_.memberships(subject.id).empty()) set_member(state_.memberships(subject.id)[0], subject.id, false);
  write({"DELETE FROM subjects WHERE tenant_id = $1 AND id = $2", {tenant_, subject.id}});
  state_.erase(subject);
}

void Draft::erase(const access::Grant& grant) {
  write({"DELETE FROM grants WHERE tenant_id = $1 AND id = $2", {tenant_, grant.id}});
  state_.erase(grant);
}

void Draft::erase(const Namespace& space) {
  erase_grants_on(space.id);
  write({"DELETE FROM namespaces WHERE tenant_id = $1 AND id = $2", {tenant_, space.id}});
  state_.erase(space);
}

void Draft::erase(const Table& table) {
  erase_grants_on(table.id);
  write({"DELETE FROM tables WHERE tenant_id = $1 AND id = $2", {tenant_, table.id}});
  write({"DELETE FROM table_metadata WHERE tenant_id = $1 AND table_id = $2", {tenant_, table.id}});
  write({"DELETE FROM table_usage WHERE tenant_id = $1 AND table_id = $2", {tenant_, table.id}});
  state_.erase(table);
}

void Draft::erase_grants_on(ObjectId object) {
  for (const access::Grant& grant : state_.grants_on(object)) erase(grant);
}

void Draft::retire(Uuid id) {
  write({"INSERT INTO retired_ids (tenant_id, id) VALUES ($1, $2) ON CONFLICT DO NOTHING", {tenant_, id}});
}

void Draft::record(const identity::Caller& caller, ledger::Entry entry) {
  entry.seq = ++state_.revision.seq;
  entry.time_ms = now_ms_;
  entry.principal = caller.name;
  entry.acting_for = caller.acting_for_name();
  entry.channel = caller.channel;
  entry.operation = caller.operation;
  write(ledger::append(tenant_, entry));
  recorded_ = true;
}

void Draft::include(Draft other) {
  for (database::Statement& statement : other.finish()) write(std::move(statement));
}

std::vector<database::Statement> Draft::finish() {
  if (recorded_) {
    state_.revision.token = Uuid::random();
    write(ledger::store_revision(tenant_, state_.revision));
  }
  return std::move(writes_);
}

}  // namespace carbon::catalog
