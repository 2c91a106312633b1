#include "jobs/lease.h"

#include "base/text.h"
#include "jobs/queue.h"

namespace carbon::jobs {
namespace {

using database::Rows;
using database::Statement;

Failure lease_lost() { return canceled("The run was canceled, or its lease was lost"); }

}  // namespace

Result<LeasePtr> Lease::take(catalog::States& states, database::Database& database, const Kind& kind, TenantId tenant,
                             Uuid id, std::int64_t now_ms, std::int64_t due_ms) {
  static const char* const sql = database::intern(
      "UPDATE jobs SET state = 'running', attempt = $3, started_ms = $4, lease_ms = $5, due_ms = NULL, deadline_ms = "
      "NULL"
      " WHERE tenant_id = $1 AND id = $2 AND state = 'pending' AND due_ms <= $6 RETURNING " +
      mapping().column_list);
  const Uuid attempt = Uuid::random();
  CARBON_ASSIGN(
      std::optional<Job> job,
      mapping().read_one(database.write_returning({sql, {tenant, id, attempt, now_ms, now_ms + lease_ms, due_ms}})));
  return job ? std::make_shared<Lease>(states, database, kind, *std::move(job), attempt) : nullptr;
}

Result<void> Lease::check() const {
  switch (stop_.load()) {
    case Stop::paused: return unavailable("The catalog was paused");
    case Stop::server_stopping: return unavailable("The server was stopped");
    case Stop::lost: return lease_lost();
    case Stop::none: break;
  }
  return {};
}

void Lease::stop(Stop reason) {
  if (reason == Stop::lost || stop_ == Stop::none) stop_ = reason;
  is_stopped = true;
}

Statement Lease::select_own() const {
  return {"SELECT 1 FROM jobs WHERE tenant_id = $1 AND id = $2 AND attempt = $3 AND state = 'running'",
          {job.tenant, job.id, attempt_}};
}

Result<void> Lease::verify() {
  CARBON_ASSIGN(const catalog::StatePtr platform, states_.latest({}));
  if (kind.stops_while_paused && platform->setup().settings.paused) stop(Stop::paused);
  CARBON_ASSIGN(const Rows own, database_.read(select_own()));
  if (own.empty()) stop(Stop::lost);
  return check();
}

Result<void> Lease::confirm(catalog::Draft& draft) const {
  CARBON_ASSIGN(const Rows own, draft.transaction().run(select_own()));
  return own.empty() ? lease_lost() : Result<void>();
}

Statement Lease::progress(const json::Object& so_far) const {
  return {"UPDATE jobs SET progress = $4 WHERE tenant_id = $1 AND id = $2 AND attempt = $3",
          {job.tenant, job.id, attempt_, json::serialize(so_far)}};
}

database::Statement Lease::forget_input() const {
  return {"UPDATE jobs SET input = '{}' WHERE tenant_id = $1 AND id = $2 AND attempt = $3",
          {job.tenant, job.id, attempt_}};
}

Result<void> Lease::renew(std::int64_t now_ms) {
  const Statement update{
      "UPDATE jobs SET lease_ms = $4 WHERE tenant_id = $1 AND id = $2 AND attempt = $3"
      " AND state = 'running' RETURNING id",
      {job.tenant, job.id, attempt_, now_ms + lease_ms}};
  CARBON_ASSIGN(const Rows renewed, database_.write_returning(update));
  if (renewed.empty()) stop(Stop::lost);
  return {};
}

Lease::Ending Lease::interruption(std::string reason, std::int64_t now_ms) const {
  if (kind.resumes) return {State::pending, job.error, job.failures, now_ms};
  return {State::interrupted, std::move(reason)};
}

Result<void> Lease::finish(const Result<Next>& outcome, std::int64_t now_ms) const {
  if (outcome) return end({.state = State::succeeded, .next_ms = *outcome}, now_ms);
  if (const Result<void> wanted = check(); !wanted) return end(interruption(wanted.error().message, now_ms), now_ms);
  const std::string message = printable_lines(outcome.error().message);
  if (failed_with(outcome, ErrorKind::canceled)) return end({State::canceled, message}, now_ms);
  if (kind.backoff) {
    const std::int64_t pause_ms = kind.backoff->first_ms * (1LL << std::min<std::int64_t>(job.failures, 30));
    return end({State::pending, message, job.failures + 1, now_ms + std::min(pause_ms, kind.backoff->longest_ms)},
               now_ms);
  }
  return end({failed_with(outcome, ErrorKind::unavailable) ? State::interrupted : State::failed, message}, now_ms);
}

Result<void> Lease::recover(std::int64_t lapsed_ms, std::int64_t now_ms) const {
  Ending ending = interruption("The server that ran it was lost", now_ms);
  ending.lease_until_ms = lapsed_ms;
  return end(ending, now_ms);
}

Result<void> Lease::end(const Ending& ending, std::int64_t now_ms) const {
  const bool goes_on = ending.state == State::pending;
  const Statement update{
      "UPDATE jobs SET state = $5, error = $6, failures = $7, ended_ms = $8, lease_ms = NULL, due_ms = "
      "coalesce(due_ms, $9)"
      " WHERE tenant_id = $1 AND id = $2 AND attempt = $3 AND state = 'running' AND lease_ms <= $4 RETURNING due_ms",
      {job.tenant, job.id, attempt_, ending.lease_until_ms, state_names[ending.state], ending.error, ending.failures,
       goes_on ? std::nullopt : std::optional(now_ms), ending.next_ms}};
  CARBON_ASSIGN(const auto transaction, database_.begin(database::Mode::write));
  CARBON_ASSIGN(const Rows ended, transaction->run(update));
  if (ended.empty()) return {};
  if (goes_on) return transaction->commit();
  if (!ended[0][0].is_null()) {
    transaction->defer(
        {"INSERT INTO jobs (tenant_id, id, kind, job_key, object_id, created_ms, due_ms, deadline_ms, input)"
         " SELECT tenant_id, $3, kind, job_key, object_id, $4, due_ms, deadline_ms, input FROM jobs"
         " WHERE tenant_id = $1 AND id = $2",
         {job.tenant, job.id, Uuid::random(), now_ms}});
  }
  transaction->defer(
      {"DELETE FROM jobs WHERE tenant_id = $1 AND object_id = $2 AND kind = $3 AND ended_ms IS NOT NULL AND id NOT IN"
       " (SELECT id FROM jobs WHERE tenant_id = $1 AND object_id = $2 AND kind = $3 AND ended_ms IS NOT NULL"
       " ORDER BY ended_ms DESC, created_ms DESC LIMIT $4)",
       {job.tenant, job.object, job.kind, kind.history}});
  return transaction->commit();
}

Result<std::map<Uuid, std::int64_t>> read_leases(database::Database& database) {
  CARBON_ASSIGN(const Rows rows, database.read({"SELECT attempt, lease_ms FROM jobs WHERE lease_ms IS NOT NULL"}));
  std::map<Uuid, std::int64_t> leases;
  for (const database::Row& row : rows) leases[row[0].id<Uuid>()] = row[1].integer();
  return leases;
}

Result<void> end_all_leases(database::Database& database) {
  CARBON_TRY(database.write_returning({"UPDATE jobs SET lease_ms = 0 WHERE lease_ms IS NOT NULL RETURNING id"}));
  return {};
}

}  // namespace carbon::jobs
