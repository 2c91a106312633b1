#include "sql/statement_runner.h"

#include <algorithm>
#include <ranges>
#include <thread>

#include "base/log.h"
#include "sql/execution.h"
#include "sql/forgetting.h"
#include "sql/results.h"
#include "sql/retention.h"

namespace carbon::sql {
namespace {

using database::Rows;
using namespace std::chrono_literals;

constexpr auto stop_grace = 10s;
/// How long a request waits for a statement of another replica, whose end it is not told of.
constexpr auto remote_wait = 200ms;
/// A statement that runs for longer holds the lease of a job of this kind. If that lapses, the job settles it as lost.
constexpr const char* statement_kind = "statement";
constexpr auto unleased_time = 1s;
/// How often, and for how long, the outcome of a statement is offered to a database that fails.
constexpr auto settle_pause = 500ms;
constexpr auto settle_patience = 1h;

std::string stored_text(const Query& query) {
  if (query.is_secret()) return query.text.substr(0, query.text.find('\n')) + " ?";
  return query.only_describes ? "/* described, and not run */ " + query.text : query.text;
}

void log_unsettled(OperationId id, const Error& error) {
  log::error(fmt::format("Cannot end the statement {}. {}", id.text(), error.message));
}

}  // namespace

StatementRunner::StatementRunner(catalog::Catalog& catalog, Options options, Commands commands)
    : catalog_(catalog),
      options_(std::move(options)),
      commands_(std::move(commands)),
      // The threads, and their engines, inherit the low priority of the workers that start them.
      pool_({.threads = options_.max_running_statements,
             .threads_per_lane = options_.max_running_statements,
             .waiting_per_lane = SIZE_MAX}) {
  catalog.registry.add_table("saved_queries", {{"subject", "owner_id"}});
  add_retention(catalog, options_);
  catalog.jobs.add(
      {.name = statement_kind,
       .run = [this](jobs::Lease& lease) { return jobs::done(settle_as_lost(lease.job)); },
       .finders = {{"SELECT tenant_id, id AS job_key FROM statements WHERE ended_ms IS NULL AND alive_ms < $1",
                    [&] { return catalog.jobs.abandoned_after_ms(); }}},
       .backoff = {{500, 5000}},
       .stops_while_paused = false});
}

StatementRunner::~StatementRunner() { stop(); }

void StatementRunner::open(Addresses addresses) {
  const std::scoped_lock lock(mutex_);
  addresses_ = std::move(addresses);
  is_open_ = true;
}

Addresses StatementRunner::addresses() {
  const std::scoped_lock lock(mutex_);
  return addresses_;
}

void StatementRunner::stop() {
  probes_.stop();
  {
    std::unique_lock lock(mutex_);
    is_open_ = false;
    released_.wait_for(lock, stop_grace, [&] { return tasks_.empty(); });
  }
  bool database_answers = true;
  for (const TaskPtr& task : tasks()) {
    database_answers = database_answers && fail(*task, unavailable("The server was stopped; send the statement again"));
    release(task->id());
  }
  pool_.stop();
  waiters_.wake_all();
}

Result<void> StatementRunner::record(const catalog::Context& context, const Statement& statement) const {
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
    change.outcome() = {{"statement_id", statement.id.text()}};
    return {};
  });
}

Result<Statement> StatementRunner::submit(const catalog::Context& context, Query query) {
  CARBON_ASSIGN(const Engine* const engine, engine_for(context.tenant()));
  return submit(context, std::move(query), *engine);
}

Statement StatementRunner::statement_of(const Task& task) const {
  const identity::Caller& caller = task.context.caller();
  const Query& query = task.query;
  return {.tenant = task.tenant(),
          .id = caller.operation,
          .owner = caller.id(),
          .principal = caller.name,
          .acting_for = caller.acting_for(),
          .engine = std::string(task.engine.name),
          .space = query.space,
          .format = query.format,
          .replica = catalog_.replica,
          .created_ms = catalog_.clock.now_ms(),
          .text = stored_text(query),
          .is_generated = query.is_generated};
}

Result<void> StatementRunner::run_within(const TaskPtr& task) {
  CARBON_TRY(record(task->context, statement_of(*task)));
  {
    const std::scoped_lock lock(mutex_);
    tasks_[task->id()] = task;
  }
  run(*task);
  return {};
}

Result<Statement> StatementRunner::submit(const catalog::Context& context, Query query, const Engine& engine,
                                          const Commands& commands, StreamPtr stream) {
  const auto task = std::make_shared<Task>(context, std::move(query), engine, commands ? commands : commands_, nullptr,
                                           std::move(stream));
  // The key stands for the request, and not for the changes that its statement makes.
  task->context.idempotency_key.reset();
  Statement statement = statement_of(*task);
  CARBON_TRY(record(context, statement));
  std::unique_lock lock(mutex_);
  if (is_open_) {
    tasks_[statement.id] = task;
    queue_.add(task->entry());
    start_due();
  } else {
    lock.unlock();
    fail(*task, unavailable("The server is stopping; send the statement again"));
    if (task->stream) task->stream->end(Stream::Ending::as_stored);
  }
  return statement;
}

void StatementRunner::start_due() {
  while (const std::optional<OperationId> id = queue_.start_next()) {
    // The pool refuses only after stop() has ended every task.
    std::ignore = pool_.submit("", [this, task = tasks_.at(*id)] {
      run(*task);
      const std::scoped_lock lock(mutex_);
      queue_.finish(task->entry());
      start_due();
    });
  }
}

void StatementRunner::run(Task& task) {
  if (task.abandoned) return;
  const Instant end = this_instant() + std::chrono::seconds(options_.statement_seconds);
  const Guard still_wanted = [&] -> Result<void> {
    if (task.abandoned) return canceled("The statement has ended");
    if (task.outer) return task.outer();
    if (this_instant() < end) return {};
    return too_large("The statement took too long: the limit statement_seconds is {}", options_.statement_seconds);
  };
  const RunWithin within = [&](const catalog::Context& context, Query query, Commands commands) {
    return run_within(
        std::make_shared<Task>(context, std::move(query), task.engine, std::move(commands), still_wanted));
  };
  std::optional<Session> session;
  Readings readings;
  Result<Finished> outcome = without_exceptions([&] -> Result<Finished> {
    CARBON_ASSIGN(session, sessions_.take(task.context, task.engine, addresses_));
    return execute(task.context, options_, task.query, task.commands, within, *session, still_wanted, readings,
                   task.stream.get());
  });
  if (!outcome && task.query.is_secret() && outcome.error().kind != ErrorKind::unavailable)
    seal(task.context, outcome.error());
  if (failed_with(outcome, ErrorKind::unavailable)) {
    outcome = unavailable("The engine {} could not run the statement. {}", task.engine.name, outcome.error().message);
    log::error(outcome.error().message);
  }
  // After any other failure the engine may still be at work, and would commit under the session's next statement.
  const bool is_reusable = outcome || is_harmless(outcome.error().kind);
  if (session && !is_reusable) session->worker->dismiss();
  const bool has_succeeded = outcome.has_value();
  const bool is_settled = conclude(task, std::move(outcome), readings);
  if (is_settled && session && is_reusable) sessions_.give_back(*std::move(session));
  if (is_settled && has_succeeded && task.stream) task.stream->end(Stream::Ending::succeeded);
  release(task.id());
}

bool StatementRunner::fail(const Task& task, const Failure& failure) {
  const Result<void> settled = settle(catalog_, options_, task.tenant(), task.id(), failure);
  // Once nobody holds its lease, it will be settled as lost.
  if (!settled) log_unsettled(task.id(), settled.error());
  return settled.has_value();
}

bool StatementRunner::conclude(const Task& task, Result<Finished> outcome, const Readings& readings) {
  const Instant end = this_instant() + settle_patience;
  for (bool is_first = true; !task.abandoned; is_first = false) {
    const Result<void> settled = settle(catalog_, options_, task.tenant(), task.id(), outcome, readings);
    if (settled) return true;
    if (is_first) log_unsettled(task.id(), settled.error());
    // The outcome itself may be what the database does not take.
    if (this_instant() > end) outcome = Failure(settled.error());
    std::this_thread::sleep_for(settle_pause);
  }
  return false;
}

void StatementRunner::release(OperationId id) {
  const std::scoped_lock lock(mutex_);
  if (auto node = tasks_.extract(id)) {
    node.mapped()->abandoned = true;
    if (const StreamPtr& stream = node.mapped()->stream) stream->end(Stream::Ending::as_stored);
    queue_.withdraw(node.mapped()->entry());
  }
  waiters_.wake(id);
  released_.notify_all();
}

std::vector<StatementRunner::TaskPtr> StatementRunner::tasks() {
  const std::scoped_lock lock(mutex_);
  return std::views::values(tasks_) | std::ranges::to<std::vector>();
}

Result<void> StatementRunner::cancel(const catalog::Context& context, std::string_view id) {
  CARBON_ASSIGN(const Statement statement, find_statement(context, id, access::Privilege::catalog_manage_access));
  if (statement.ended_ms) return {};
  return end(statement, canceled("{} canceled the statement", context.caller().name));
}

Result<void> StatementRunner::end(const Statement& statement, const Failure& failure) {
  CARBON_TRY(settle(catalog_, options_, statement.tenant, statement.id, failure));
  release(statement.id);
  // Another replica that runs it learns of this by losing the lease.
  return catalog_.database.write({jobs::withdraw(statement.tenant, statement_kind, statement.id.hex())});
}

void StatementRunner::await(const Statement& statement, std::chrono::seconds timeout, Waiters::Resume resume) {
  const std::scoped_lock lock(mutex_);
  if (tasks_.contains(statement.id)) {
    waiters_.add(statement.id, this_instant() + timeout, std::move(resume));
  } else if (statement.replica != catalog_.replica && is_open_) {
    waiters_.add(statement.id, this_instant() + remote_wait, std::move(resume));
  } else {
    resume();
  }
}

Result<void> StatementRunner::watch(Task& task) {
  if (task.lease && !failed_with(task.lease->check(), ErrorKind::canceled)) return {};
  auto held = catalog_.jobs.hold({task.tenant(), statement_kind, task.id().hex()});
  if (!failed_with(held, ErrorKind::canceled)) CARBON_TRY(held);
  // After taking the lease, so that no cancellation falls between the two.
  const database::Statement select{"SELECT 1 FROM statements WHERE tenant_id = $1 AND id = $2 AND ended_ms IS NULL",
                                   {task.tenant(), task.id()}};
  CARBON_ASSIGN(const Rows unfinished, catalog_.database.read(select));
  task.lease = held.value_or(nullptr);
  if (unfinished.empty()) release(task.id());
  return {};
}

Result<void> StatementRunner::poll() {
  sessions_.end_idle();
  Result<void> outcome;
  for (const TaskPtr& task : tasks()) {
    if (this_instant() - task->context.caller().arrived < unleased_time) continue;
    if (Result<void> watched = watch(*task); !watched) outcome = std::move(watched);
  }
  return outcome;
}

Result<void> StatementRunner::settle_as_lost(const jobs::Job& lapsed) {
  const OperationId id = OperationId::parse(lapsed.key).value();
  if (std::ranges::contains(tasks(), id, &Task::id)) return {};
  return settle(catalog_, options_, lapsed.tenant, id,
                unavailable("The server that ran the statement was lost; send it again"));
}

}  // namespace carbon::sql
