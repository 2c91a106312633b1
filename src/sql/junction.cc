#include "sql/junction.h"

#include <algorithm>
#include <ranges>
#include <thread>

#include "base/log.h"
#include "catalog/sweeps.h"
#include "sql/execution.h"
#include "sql/results.h"

namespace carbon::sql {
namespace {

using database::Rows;
using namespace std::chrono_literals;

constexpr auto stop_grace = 10s;
/// How long a request waits for a statement of another replica, whose end it is not told of.
constexpr auto remote_wait = 200ms;
/// A statement for which no replica has vouched this long is taken to have lost it. A mistake only fails it.
constexpr std::int64_t orphan_ms = 15'000;
/// How often, and for how long, the outcome of a statement is offered to a database that fails.
constexpr auto settle_pause = 500ms;
constexpr auto settle_patience = 1h;

/// Gives those that have ended. It takes the tenant's lock, as all do that change an unfinished statement.
Result<std::vector<OperationId>> vouch_for(catalog::Catalog& catalog, TenantId tenant,
                                           std::span<const OperationId> ids) {
  std::vector<OperationId> ended;
  CARBON_TRY(catalog.states.change(tenant, [&](catalog::Draft& draft) -> Result<void> {
    const database::Statement select{"SELECT id FROM statements WHERE tenant_id = $1 AND ended_ms IS NULL", {tenant}};
    CARBON_ASSIGN(const Rows unfinished, draft.transaction().run(select));
    for (const OperationId id : ids) {
      if (std::ranges::contains(unfinished, id.hex(), [](const database::Row& row) { return row[0].text(); })) {
        draft.write(
            {"UPDATE statements SET alive_ms = $3 WHERE tenant_id = $1 AND id = $2", {tenant, id, draft.now_ms()}});
      } else {
        ended.push_back(id);
      }
    }
    return {};
  }));
  return ended;
}

void log_unsettled(OperationId id, const Error& error) {
  log::error(fmt::format("Cannot end the statement {}. {}", id.text(), error.message));
}

Result<void> forget_history(catalog::Catalog& catalog, std::int64_t before_ms) {
#define OLD_STATEMENTS "SELECT tenant_id, id FROM statements WHERE ended_ms < $1 AND result_expires_ms IS NULL"
  CARBON_ASSIGN(const Rows old, catalog.database.read({OLD_STATEMENTS " LIMIT 1", {before_ms}}));
  CARBON_ASSIGN(const bool ours, old.empty() ? false : catalog::take_turn(catalog, "history"));
  if (!ours) return {};
  return catalog.database.write(
      {{"DELETE FROM statements WHERE (tenant_id, id) IN (" OLD_STATEMENTS " LIMIT 5000)", {before_ms}}});
}

}  // namespace

Junction::Junction(catalog::Catalog& catalog, Options options, Commands commands)
    : catalog_(catalog),
      options_(std::move(options)),
      commands_(std::move(commands)),
      // The threads, and their engines, inherit the low priority of the workers that start them.
      pool_({.threads = options_.max_running_statements,
             .threads_per_lane = options_.max_running_statements,
             .waiting_per_lane = SIZE_MAX}) {}

Junction::~Junction() { stop(); }

void Junction::open(Addresses addresses) {
  const std::scoped_lock lock(mutex_);
  addresses_ = std::move(addresses);
  is_open_ = true;
}

Addresses Junction::addresses() {
  const std::scoped_lock lock(mutex_);
  return addresses_;
}

void Junction::stop() {
  probes_.stop();
  {
    std::unique_lock lock(mutex_);
    is_open_ = false;
    released_.wait_for(lock, stop_grace, [&] { return jobs_.empty(); });
  }
  bool database_answers = true;
  for (const JobPtr& job : jobs()) {
    database_answers = database_answers && fail(*job, unavailable("The server was stopped; send the statement again"));
    release(job->id());
  }
  pool_.stop();
  waiters_.wake_all();
}

Result<void> Junction::record(const catalog::Context& context, const Statement& statement) const {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_TRY(change.require_on_tenant(std::nullopt));
    const database::Statement count{
        "SELECT principal, acting_for, count(*) FROM statements WHERE tenant_id = $1 AND ended_ms IS NULL"
        " GROUP BY principal, acting_for",
        {statement.tenant}};
    CARBON_ASSIGN(const Rows unfinished, change.draft().transaction().run(count));
    Holdings places;
    for (const database::Row& row : unfinished) places[{row[0].text(), row[1].optional_text()}] = row[2].integer();
    if (total_of(places) >= options_.max_tenant_statements) {
      return unavailable("The tenant has too many unfinished statements: the limit max_tenant_statements is {}",
                         options_.max_tenant_statements);
    }
    if (!is_within_share(places, {statement.principal, statement.acting_for}, options_.max_tenant_statements)) {
      return unavailable(
          "{}{} has too many unfinished statements: the limit max_tenant_statements is {}, and the rest of that is "
          "kept for others. Wait for some, or cancel them",
          statement.principal, statement.acting_for ? ", acting for " + *statement.acting_for + "," : "",
          options_.max_tenant_statements);
    }
    change.draft().write(insert(statement));
    return {};
  });
}

Result<Statement> Junction::submit(const catalog::Context& context, Query query) {
  CARBON_ASSIGN(const Engine* const engine, engine_for(context.tenant()));
  return submit(context, std::move(query), *engine);
}

Result<Statement> Junction::submit(const catalog::Context& context, Query query, const Engine& engine) {
  const identity::Caller& caller = context.caller();
  Statement statement{.tenant = context.tenant().id,
                      .id = caller.operation,
                      .owner = caller.id(),
                      .principal = caller.name,
                      .acting_for = caller.acting_for(),
                      .engine = std::string(engine.name),
                      .space = query.space,
                      .format = query.format,
                      .replica = catalog_.replica,
                      .created_ms = catalog_.clock.now_ms(),
                      .text = query.text};
  const auto job = std::make_shared<Job>(context, std::move(query), engine);
  CARBON_TRY(record(context, statement));
  std::unique_lock lock(mutex_);
  if (is_open_) {
    jobs_[statement.id] = job;
    queue_.add(job->entry());
    start_due();
  } else {
    lock.unlock();
    fail(*job, unavailable("The server is stopping; send the statement again"));
  }
  return statement;
}

void Junction::start_due() {
  while (const std::optional<OperationId> id = queue_.start_next()) {
    // The pool refuses only after stop() has ended every job.
    std::ignore = pool_.submit("", [this, job = jobs_.at(*id)] {
      run(*job);
      const std::scoped_lock lock(mutex_);
      queue_.finish(job->entry());
      start_due();
    });
  }
}

void Junction::run(Job& job) {
  if (job.abandoned) return;
  const Instant end = this_instant() + std::chrono::seconds(options_.statement_seconds);
  const auto still_wanted = [&] -> Result<void> {
    if (job.abandoned) return gone("The statement has ended");
    if (this_instant() < end) return {};
    return too_large("The statement took too long: the limit statement_seconds is {}", options_.statement_seconds);
  };
  std::optional<Session> session;
  Readings readings;
  Result<Finished> outcome = without_exceptions([&] -> Result<Finished> {
    Query query = job.query;
    CARBON_ASSIGN(const auto own, commands_ ? commands_(job.context, query.text, still_wanted) : std::nullopt);
    query.text = own.value_or(query.text);
    CARBON_ASSIGN(session, sessions_.take(job.context, job.engine, addresses_));
    return execute(job.context, options_, std::move(query), *session, still_wanted, readings);
  });
  if (failed_with(outcome, ErrorKind::unavailable)) {
    outcome = unavailable("The engine {} could not run the statement. {}", job.engine.name, outcome.error().message);
    log::error(outcome.error().message);
  }
  // After any other failure the engine may still be at work, and would commit under the session's next statement.
  const bool is_reusable = outcome || is_harmless(outcome.error().kind);
  if (session && !is_reusable) session->worker->dismiss();
  if (conclude(job, std::move(outcome), readings) && session && is_reusable) sessions_.give_back(*std::move(session));
  release(job.id());
}

bool Junction::fail(const Job& job, const Failure& failure) {
  const Result<void> settled = settle(catalog_, options_, job.tenant(), job.id(), failure);
  // With nobody vouching for it, it will be settled as an orphan.
  if (!settled) log_unsettled(job.id(), settled.error());
  return settled.has_value();
}

bool Junction::conclude(const Job& job, Result<Finished> outcome, const Readings& readings) {
  const Instant end = this_instant() + settle_patience;
  for (bool is_first = true; !job.abandoned; is_first = false) {
    const Result<void> settled = settle(catalog_, options_, job.tenant(), job.id(), outcome, readings);
    if (settled) return true;
    if (is_first) log_unsettled(job.id(), settled.error());
    // The outcome itself may be what the database does not take.
    if (this_instant() > end) outcome = Failure(settled.error());
    std::this_thread::sleep_for(settle_pause);
  }
  return false;
}

void Junction::release(OperationId id) {
  const std::scoped_lock lock(mutex_);
  if (auto node = jobs_.extract(id)) {
    node.mapped()->abandoned = true;
    queue_.withdraw(node.mapped()->entry());
  }
  waiters_.wake(id);
  released_.notify_all();
}

std::vector<Junction::JobPtr> Junction::jobs() {
  const std::scoped_lock lock(mutex_);
  return std::views::values(jobs_) | std::ranges::to<std::vector>();
}

Result<void> Junction::cancel(const catalog::Context& context, std::string_view id) {
  CARBON_ASSIGN(const Statement statement, find_statement(context, id, access::Privilege::catalog_manage_access));
  if (statement.ended_ms) return {};
  CARBON_TRY(settle(catalog_, options_, statement.tenant, statement.id,
                    gone("{} canceled the statement", context.caller().name)));
  release(statement.id);
  return {};
}

void Junction::await(const Statement& statement, std::chrono::seconds timeout, Waiters::Resume resume) {
  const std::scoped_lock lock(mutex_);
  if (jobs_.contains(statement.id)) {
    waiters_.add(statement.id, this_instant() + timeout, std::move(resume));
  } else if (statement.replica != catalog_.replica && is_open_) {
    waiters_.add(statement.id, this_instant() + remote_wait, std::move(resume));
  } else {
    resume();
  }
}

Result<void> Junction::keep_alive() {
  std::map<TenantId, std::vector<OperationId>> by_tenant;
  for (const JobPtr& job : jobs()) {
    if (this_instant() - job->context.caller().arrived > 1s) by_tenant[job->tenant()].push_back(job->id());
  }
  Result<void> outcome;
  for (const auto& [tenant, ids] : by_tenant) {
    const Result<std::vector<OperationId>> ended = vouch_for(catalog_, tenant, ids);
    if (!ended) outcome = Failure(ended.error());
    for (const OperationId id : ended.value_or(std::vector<OperationId>())) release(id);
  }
  return outcome;
}

Result<void> Junction::settle_orphans() {
  const database::Statement select{"SELECT tenant_id, id, replica, alive_ms FROM statements WHERE ended_ms IS NULL"};
  CARBON_ASSIGN(const Rows unfinished, catalog_.database.read(select));
  const std::vector<JobPtr> own = jobs();
  for (const database::Row& row : unfinished) {
    if (std::ranges::contains(own, row[1].id<OperationId>(), &Job::id)) continue;
    const bool from_last_start = !catalog_.database.is_shared() && row[2].id<Uuid>() != catalog_.replica;
    if (!from_last_start && row[3].integer() > catalog_.clock.now_ms() - orphan_ms) continue;
    CARBON_TRY(settle(catalog_, options_, row[0].id<TenantId>(), row[1].id<OperationId>(),
                      unavailable("The server that ran the statement was lost; send it again")));
  }
  return {};
}

Result<void> Junction::sweep() {
  sessions_.end_idle();
  CARBON_TRY(settle_orphans());
  CARBON_TRY(forget_history(catalog_, catalog_.clock.now_ms() - (options_.history_seconds * 1000)));
  return delete_expired_results(catalog_);
}

}  // namespace carbon::sql
