#include "policies/build_requests.h"

#include "auth/authentication.h"

#define SELECT_REQUESTS "SELECT tenant_id, table_id, digest, restriction, used_ms, fault, failed_ms FROM demands"
#define ONE_REQUEST " WHERE tenant_id = $1 AND table_id = $2 AND digest = $3"
#define OWN_REQUEST ONE_REQUEST " AND turn = $4"

namespace carbon::policies {
namespace {

using database::Rows;
using database::Statement;

BuildRequest request_in(const database::Row& row) {
  const auto fault_in = [](const std::string& text) {
    const std::vector<std::string> both = json::strings_in(json::parse_stored(text).value());
    return Fault{both.at(0), both.at(1)};
  };
  return {{row[0].id<TenantId>(), row[1].id<ObjectId>(), row[2].text()},
          row[3].text(),
          row[4].integer(),
          row[5].optional_text().transform(fault_in),
          row[6].optional_integer()};
}

Result<database::Row> own_row(Result<Rows> rows) {
  CARBON_TRY(rows);
  if (rows->empty()) return canceled("The build has lost its lease, or is no longer wanted");
  return std::move(rows->front());
}

}  // namespace

std::vector<Statement> want(const BuildKey& key, const access::Restriction& restriction, std::int64_t now_ms) {
  return {{"INSERT INTO demands (tenant_id, table_id, digest, restriction, used_ms) VALUES ($1, $2, $3, $4, $5)"
           " ON CONFLICT (tenant_id, table_id, digest) DO UPDATE SET used_ms = $5",
           {key.tenant, key.table, key.digest, restriction.stored_text(), now_ms}},
          jobs::enqueue({key.tenant, build_kind, key.job_key(), key.table}, now_ms)};
}

Statement note_use(const BuildKey& key, std::int64_t now_ms) {
  return {"UPDATE demands SET used_ms = $4" ONE_REQUEST, {key.tenant, key.table, key.digest, now_ms}};
}

Result<std::optional<BuildRequest>> find_request(database::Database& database, const BuildKey& key) {
  CARBON_ASSIGN(const Rows rows, database.read({SELECT_REQUESTS ONE_REQUEST, {key.tenant, key.table, key.digest}}));
  return rows.empty() ? std::nullopt : std::optional(request_in(rows.front()));
}

Result<std::vector<BuildRequest>> requests_after(database::Database& database, const BuildKey& after,
                                                 std::size_t limit) {
  const Statement select{SELECT_REQUESTS
                         " WHERE tenant_id = $1 AND (table_id, digest) > ($2, $3) ORDER BY table_id, digest LIMIT $4",
                         {after.tenant, after.table, after.digest, limit}};
  CARBON_ASSIGN(const Rows rows, database.read(select));
  return std::views::transform(rows, request_in) | std::ranges::to<std::vector>();
}

Result<std::optional<jobs::Job>> find_build_job(database::Database& database, const BuildKey& key) {
  return jobs::find_unfinished(database, key.tenant, build_kind, key.job_key());
}

void withdraw(catalog::Draft& draft, const BuildKey& key, std::string_view reason) {
  draft.write({"DELETE FROM demands" ONE_REQUEST, {key.tenant, key.table, key.digest}});
  const ProjectionPtr projection = projections().named(draft.state(), key.table, key.digest);
  if (!projection) return;
  projections().erase(draft, *projection);
  draft.record(catalog::system_caller(), {.type = "projection.removed",
                                          .object_id = tenancy::table_id_text(key.table),
                                          .detail = {{"key", key.digest}, {"reason", reason}}});
}

void withdraw_all(catalog::Draft& draft, ObjectId table, std::string_view reason) {
  for (const ProjectionPtr& each : projections().all_in(draft.state(), table))
    withdraw(draft, {draft.tenant(), table, each->key}, reason);
  draft.write({"DELETE FROM demands WHERE tenant_id = $1 AND table_id = $2", {draft.tenant(), table}});
}

Result<void> follow_commit(const Options& options, catalog::Change& change, const catalog::TablePtr& before,
                           const catalog::Table& after, const ledger::Entry&) {
  if (!before ||
      (change.state().policies_on(after.id).empty() && projections().all_in(change.state(), after.id).empty()))
    return {};
  if (catalog::Basis::of(*before) == catalog::Basis::of(after)) return {};
  catalog::Draft& draft = change.draft();
  for (const ProjectionPtr& each : projections().all_in(draft.state(), after.id)) {
    const bool is_stale = each->basis != catalog::Basis::of(after);
    if (is_stale == each->stale_ms.has_value()) continue;
    Projection marked = *each;
    marked.stale_ms = is_stale ? std::optional(draft.now_ms()) : std::nullopt;
    projections().put(draft, marked);
  }
  const auto allows_stale = [](const access::Binding& each) { return each.policy->max_staleness_seconds > 0; };
  if (options.projection_keep_up_seconds == 0 ||
      std::ranges::any_of(change.state().policies_on(after.id), allows_stale))
    return {};
  draft.write(jobs::enqueue_each(
      draft.tenant(), build_kind,
      "SELECT table_id || ' ' || digest AS job_key, table_id AS object_id, $2 AS due_ms, $2 AS deadline_ms FROM demands"
      " WHERE tenant_id = $1 AND table_id = $5 AND used_ms >= $6",
      {after.id, draft.now_ms() - (options.projection_keep_up_seconds * 1000)}, draft.now_ms()));
  return {};
}

Statement Attempt::with(const char* sql, std::vector<database::Value> more) const {
  Statement statement{sql, {key.tenant, key.table, key.digest, lease.attempt()}};
  statement.parameters.append_range(std::move(more));
  return statement;
}

Result<void> Attempt::begin() const {
  CARBON_TRY(own_row(catalog_.database.write_returning(
      with("UPDATE demands SET turn = $4, session_id = NULL" ONE_REQUEST " RETURNING turn", {}))));
  return {};
}

Result<void> Attempt::admit(Uuid session, std::string source, std::string target, const json::Object& mappings) const {
  CARBON_TRY(own_row(catalog_.database.write_returning(
      with("UPDATE demands SET session_id = $5, source = $6, target = $7, mappings = $8" OWN_REQUEST " RETURNING turn",
           {session, std::move(source), std::move(target), json::serialize(mappings)}))));
  return {};
}

Statement Attempt::hold(ObjectId place) const { return with("UPDATE demands SET place_id = $5" OWN_REQUEST, {place}); }

Result<std::string> Attempt::dismiss() const {
  const Statement update = with("UPDATE demands SET session_id = NULL" OWN_REQUEST " RETURNING target", {});
  CARBON_ASSIGN(const database::Row row, own_row(catalog_.database.write_returning(update)));
  return row[0].text();
}

Result<void> Attempt::confirm(catalog::Draft& draft) const {
  CARBON_TRY(own_row(draft.transaction().run(with("SELECT 1 FROM demands" OWN_REQUEST, {}))));
  return lease.confirm(draft);
}

Statement Attempt::end(const std::optional<Fault>& fault) const {
  const auto spent = std::chrono::duration_cast<std::chrono::milliseconds>(this_instant() - began_);
  const auto text = fault.transform([](const Fault& f) { return json::serialize(json::Array{f.shown, f.cause}); });
  return with(
      "UPDATE demands SET turn = NULL, place_id = NULL, session_id = NULL, source = NULL, target = NULL, mappings = "
      "NULL,"
      " fault = $5, failed_ms = $6" OWN_REQUEST,
      {text, fault ? std::optional(catalog_.clock.now_ms() + (2 * spent.count())) : std::nullopt});
}

}  // namespace carbon::policies
