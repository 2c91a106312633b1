#include "planning/plans.h"

#include <ranges>

#include "base/compression.h"
#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"

namespace carbon::planning {
namespace {

using database::Rows;
using database::Statement;

/// A stored plan that is being worked on holds the lease of a job of this kind. If that lapses, the job fails the plan.
constexpr const char* plan_kind = "plan";
/// Longer than Java pauses between polls, so that it learns of a lost or cancelled plan.
constexpr std::int64_t grace_ms = 120'000;

Uuid plan_id(const catalog::Context& context, ObjectId table, std::uint64_t first_half) {
  const std::string digest =
      crypto::sha256(concat(context.caller().id().hex(), table.hex(), std::to_string(first_half)));
  return {first_half, Uuid::parse(to_hex(digest.substr(0, sizeof(Uuid)))).value().low};
}

Statement delete_pages(TenantId tenant, Uuid id) {
  return {"DELETE FROM plan_pages WHERE tenant_id = $1 AND plan_id = $2", {tenant, id}};
}

}  // namespace

Uuid new_plan_id(const catalog::Context& context, ObjectId table) {
  return plan_id(context, table, Uuid::random().low);
}

std::optional<Uuid> own_plan_id(const catalog::Context& context, ObjectId table, std::string_view text) {
  const std::optional<Uuid> id = Uuid::parse(text);
  return id && *id == plan_id(context, table, id->high) ? id : std::nullopt;
}

Plans::Plans(catalog::Catalog& catalog, const Options& options) : catalog_(catalog), options_(options) {
  catalog.registry.add_table("plans");
  catalog.registry.add_table("plan_pages");
  catalog.jobs.add({.name = plan_kind,
                    .run = [this](jobs::Lease& lease) { return jobs::done(fail_as_lost(lease.job)); },
                    .stops_while_paused = false});
  catalog.jobs.add({.name = "plans",
                    .run = [this](jobs::Lease&) { return jobs::done(delete_expired()); },
                    .finders = {jobs::Finder::any("plans WHERE expires_ms < $1")},
                    .stops_while_paused = false});
}

Result<void> Plans::store(const Plan& plan, const std::map<std::int64_t, std::string>& pages) {
  const std::int64_t now_ms = catalog_.clock.now_ms();
  const std::int64_t life_ms = (options_.plan_seconds * 1000) + (plan.state == State::submitted ? grace_ms : 0);
  std::int64_t bytes = 0;
  for (const std::string& page : std::views::values(pages)) bytes += std::ssize(page);
  const auto fault = plan.fault.transform([](const Error& error) { return error.message; });
  const std::vector<Statement> first{
      {"INSERT INTO plans (tenant_id, id, state, pages, bytes, fault, expires_ms) VALUES ($1, $2, $3, $4, $5, $6, $7)"
       " ON CONFLICT (tenant_id, id) DO UPDATE SET state = $3, pages = $4, bytes = plans.bytes + $5, fault = $6,"
       " expires_ms = $7 WHERE plans.state = 'submitted' RETURNING id",
       {plan.tenant, plan.id, state_names[plan.state], plan.pages, bytes, fault, now_ms + life_ms}},
      {"SELECT CAST(coalesce(sum(bytes), 0) AS BIGINT) FROM plans WHERE tenant_id = $1 AND expires_ms > $2"
       " AND state IN ('submitted', 'completed')",
       {plan.tenant, now_ms}}};
  CARBON_ASSIGN(const auto transaction, catalog_.database.begin(database::Mode::write));
  CARBON_ASSIGN(const std::vector<Rows> results, transaction->run_all(first));
  if (results[0].empty()) return canceled("The plan was cancelled");
  if (bytes > 0 && results[1][0][0].integer() > options_.max_tenant_plan_bytes) {
    return too_large("The tenant's plans take too much room: the limit max_tenant_plan_bytes is {}",
                     options_.max_tenant_plan_bytes);
  }
  for (const auto& [number, tasks] : pages) {
    transaction->defer({"INSERT INTO plan_pages (tenant_id, plan_id, number, tasks) VALUES ($1, $2, $3, $4)",
                        {plan.tenant, plan.id, number, database::Blob{tasks}}});
  }
  if (plan.state == State::failed) transaction->defer(delete_pages(plan.tenant, plan.id));
  const Result<void> stored = transaction->commit();
  return stored ? stored : unavailable("{}", stored.error().message);
}

Result<std::optional<Plan>> Plans::find(TenantId tenant, Uuid id, std::int64_t page) {
  const Statement select{
      "SELECT state, pages, fault, expires_ms, tasks FROM plans LEFT JOIN plan_pages ON state = 'completed'"
      " AND plan_pages.tenant_id = $1 AND plan_id = $2 AND number = $3 WHERE plans.tenant_id = $1 AND id = $2",
      {tenant, id, page}};
  CARBON_ASSIGN(const Rows rows, catalog_.database.read(select));
  if (rows.empty()) return std::nullopt;
  const database::Row& row = rows.front();
  Plan plan{tenant, id, state_names.parse(row[0].text()).value(), row[1].integer()};
  if (!row[2].is_null()) plan.fault = Error{ErrorKind::unprocessable, row[2].text()};
  if (row[3].integer() <= catalog_.clock.now_ms()) return std::nullopt;
  if (!row[4].is_null()) {
    CARBON_ASSIGN(plan.tasks, zstd_decompress(row[4].bytes()));
  }
  return plan;
}

Result<void> Plans::cancel(TenantId tenant, Uuid id) {
  // Java cancels every plan, and most were never stored.
  CARBON_ASSIGN(const Rows stored,
                catalog_.database.read({"SELECT 1 FROM plans WHERE tenant_id = $1 AND id = $2", {tenant, id}}));
  if (stored.empty()) return {};
  return catalog_.database.write(
      {{"UPDATE plans SET state = 'cancelled', expires_ms = $3 WHERE tenant_id = $1 AND id = $2",
        {tenant, id, catalog_.clock.now_ms() + grace_ms}},
       delete_pages(tenant, id),
       jobs::withdraw(tenant, plan_kind, id.hex())});
}

Result<jobs::LeasePtr> Plans::hold(TenantId tenant, Uuid id) {
  return catalog_.jobs.hold({tenant, plan_kind, id.hex()});
}

Result<void> Plans::fail_as_lost(const jobs::Job& lapsed) {
  return catalog_.database.write(
      {{"UPDATE plans SET state = 'failed', expires_ms = $3, fault = 'The server that was planning the scan was lost; "
        "plan it again'"
        " WHERE tenant_id = $1 AND id = $2 AND state = 'submitted'",
        {lapsed.tenant, lapsed.key, catalog_.clock.now_ms() + grace_ms}}});
}

Result<void> Plans::delete_expired() {
  const Statement select{"SELECT tenant_id, id FROM plans WHERE expires_ms < $1 LIMIT 100", {catalog_.clock.now_ms()}};
  CARBON_ASSIGN(const Rows expired, catalog_.database.read(select));
  for (const database::Row& row : expired) {
    CARBON_TRY(catalog_.database.write({{"DELETE FROM plans WHERE tenant_id = $1 AND id = $2", row},
                                        delete_pages(row[0].id<TenantId>(), row[1].id<Uuid>())}));
  }
  return {};
}

Result<void> forget_plans(database::Database& database, TenantId tenant) {
  return database.write({{"DELETE FROM plan_pages WHERE tenant_id = $1 AND plan_id IN"
                          " (SELECT id FROM plans WHERE tenant_id = $1 AND state <> 'submitted')",
                          {tenant}},
                         {"DELETE FROM plans WHERE tenant_id = $1 AND state <> 'submitted'", {tenant}}});
}

}  // namespace carbon::planning
