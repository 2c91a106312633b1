#include "pipelines/round.h"

#include <thread>

#include "base/text.h"
#include "pipelines/method.h"
#include "pipelines/options.h"
#include "pipelines/refresh.h"
#include "sql/composer.h"
#include "sql/statement.h"

namespace carbon::pipelines {
namespace {

using namespace std::chrono_literals;

/// A claim lasts as long as its statement. It only saves work: a view's version decides what is published.
database::Statement select_claims(TenantId tenant) {
  return {
      "SELECT c.table_id FROM statements s JOIN refresh_claims c ON c.tenant_id = s.tenant_id AND c.statement_id = s.id"
      " WHERE s.tenant_id = $1 AND s.ended_ms IS NULL",
      {tenant}};
}

/// All or none, so that no two rounds wait for each other.
Result<bool> claim(const catalog::Context& context, ObjectId table, std::span<const Read> reads) {
  return context.change<bool>([&](catalog::Change& change) -> Result<bool> {
    catalog::Draft& draft = change.draft();
    std::set<ObjectId> wanted = views_below(draft.state(), reads);
    if (!table.is_nil()) wanted.insert(table);
    CARBON_ASSIGN(const database::Rows taken, draft.transaction().run(select_claims(draft.tenant())));
    if (std::ranges::any_of(taken, [&](const database::Row& row) { return wanted.contains(row[0].id<ObjectId>()); }))
      return false;
    for (const ObjectId each : wanted) {
      draft.write(
          {"INSERT INTO refresh_claims (tenant_id, table_id, statement_id) VALUES ($1, $2, $3)"
           " ON CONFLICT (tenant_id, table_id) DO UPDATE SET statement_id = $3",
           {draft.tenant(), each, context.caller().operation}});
    }
    return true;
  });
}

bool is_hopeless(const Attempt& attempt, const catalog::State& state) {
  const ViewPtr now = view_of(state, attempt.view.table);
  if (now->version != attempt.view.version) return false;
  if (attempt.run.outcome == Outcome::waiting) {
    const ViewPtr awaited = view_of(state, attempt.awaited);
    return awaited && (awaited->status.is_asleep || awaited->settings.is_paused) && !reads_changed_view(state, *now);
  }
  // Only a commit to what it read when it was last published would wake it.
  return attempt.run.outcome == Outcome::blocked &&
         std::ranges::equal(attempt.reads, now->position.reads, {}, &Read::name, &Read::name) &&
         std::ranges::all_of(attempt.reads, [&](const Read& read) { return read.is_like(read.in(state)); }) &&
         std::ranges::none_of(views_read(state, attempt.reads),
                              [](const ViewPtr& below) { return below->status.stale_ms.has_value(); });
}

std::string_view plight_of(const ViewPtr& view) {
  if (view && view->settings.is_paused) return "is paused";
  if (view && view->status.outcome == Outcome::blocked) return "a check has blocked";
  return view && view->status.outcome == Outcome::waiting ? "waits itself" : "could not be refreshed";
}

}  // namespace

Round::Round(const sql::Command& command)
    : command_(command), catalog_(command.context.catalog()), tenant_(command.context.tenant().id) {
  const identity::Caller& caller = command.context.caller();
  if (caller.channel != refresh_channel) requested_by_ = caller.name;
}

Result<void> Round::begin(ObjectId table, std::span<const Read> reads) {
  for (auto pause = 10ms;; pause = std::min(pause * 2, 250ms)) {
    CARBON_ASSIGN(const bool is_claimed, claim(command_.context, table, reads));
    if (is_claimed) break;
    CARBON_TRY(command_.still_wanted());
    std::this_thread::sleep_for(pause);
  }
  moment_ms_ = catalog_.clock.now_ms();
  CARBON_ASSIGN(moment_, catalog_.states.latest(tenant_));
  under_way_.insert(table);
  return {};
}

Result<void> Round::pin(const sql::Command& command, Attempt& attempt, std::span<const Read> reads) {
  const Definition& definition = attempt.definition();
  std::vector<Read> pinned;
  for (const Read& read : reads) {
    const std::vector<ViewPtr> below = views_read(*moment_, std::span(&read, 1));
    if (below.empty()) {
      pinned.push_back(read.in(*moment_));
      continue;
    }
    const MaterializedView& source = *below.front();
    if (source.table == attempt.view.table || views_below(*moment_, source.position.reads).contains(attempt.view.table))
      return bad_request("That is a cycle: {} would read itself, through {}", catalog::path_text(attempt.name),
                         title_of(definition, read.name));
    const Result<catalog::StatePtr> state = bring(command, source);
    if (failed_with(state, ErrorKind::too_large) || failed_with(state, ErrorKind::canceled))
      return Failure(state.error());
    if (!state) {
      CARBON_ASSIGN(const catalog::StatePtr latest, catalog_.states.latest(tenant_));
      attempt.awaited = source.table;
      attempt.run.outcome = Outcome::waiting;
      attempt.run.reason = concat("It waits for ", title_of(definition, read.name), ", which ",
                                  plight_of(view_of(*latest, source.table)));
      return unprocessable("{}", attempt.run.reason);
    }
    pinned.push_back(read.in(**state));
  }
  attempt.reads = std::move(pinned);
  return {};
}

Attempt Round::attempt_at(const MaterializedView& view, catalog::Path name) const {
  return {.name = std::move(name),
          .view = view,
          .run = {.table = view.table,
                  .statement = command_.context.caller().operation,
                  .principal = view.settings.principal.id,
                  .requested_by = requested_by_,
                  .started_ms = catalog_.clock.now_ms()}};
}

Result<catalog::StatePtr> Round::bring(const sql::Command& command, const MaterializedView& view) {
  if (brought_.contains(view.table)) return brought_.at(view.table);
  if (under_way_.size() >= max_chained_views)
    return too_large("A chain has at most {} materialized views", max_chained_views);
  // A person's request tries even what nothing has changed for.
  if ((view.settings.is_paused && view.status.stale_ms) || (view.status.is_asleep && !requested_by_) ||
      !under_way_.insert(view.table).second)
    return unprocessable("It cannot be refreshed now");
  Attempt attempt = attempt_at(view, name_in(*moment_, *moment_->table(view.table)));
  const bool is_redefined = reads_changed_view(*moment_, view);
  Result<void> outcome =
      is_redefined || view.settings.is_paused ? Result<void>() : pin(command, attempt, view.position.reads);
  const bool is_as_good = view.status.whole_because.empty() && !view.has_other_standing(*moment_) &&
                          (view.position.shape.timed_because.empty() || view.settings.lag_seconds) &&
                          std::ranges::equal(view.position.reads, attempt.reads, &Read::is_like);
  if (outcome && !is_as_good && !view.settings.is_paused) outcome = run_as_principal(command, attempt, false);
  under_way_.erase(view.table);
  if (!outcome) {
    CARBON_TRY(record_failure(attempt, outcome.error()));
    return Failure(outcome.error());
  }
  if (attempt.version.is_nil()) return brought_[view.table] = moment_;
  CARBON_ASSIGN(const catalog::StatePtr latest, catalog_.states.latest(tenant_));
  const ViewPtr now = view_of(*latest, view.table);
  if (!now || now->version != attempt.version) return unprocessable("It has been changed meanwhile");
  return brought_[view.table] = latest;
}

Result<void> Round::run_as_principal(const sql::Command& outer, Attempt& attempt, bool is_asked_for) {
  CARBON_ASSIGN(const catalog::Context context,
                attempt.view.settings.principal.context(catalog_, tenant_, refresh_channel));
  const identity::Caller& asker = command_.context.caller();
  if (is_asked_for && asker.id() == context.caller().id() && (!asker.claims.mandate || !requested_by_))
    return refresh_view(*this, outer, attempt);
  attempt.run.statement = context.caller().operation;
  std::optional<Result<void>> outcome;
  const auto work = [&](const sql::Command& inner) -> Result<std::optional<sql::Query>> {
    CARBON_TRY(outcome.emplace(refresh_view(*this, inner, attempt)));
    return no_answer();
  };
  CARBON_TRY(outer.run_within(
      context, {.text = refresh_text(attempt.name, outer.engine.dialect), .prunes = command_.query.prunes}, work));
  if (outcome) return *outcome;
  CARBON_ASSIGN(const sql::Statement ended, sql::find_statement(context, attempt.run.statement.text()));
  return Failure(ended.fault.value_or(Error{ErrorKind::canceled, "The statement has ended"}));
}

Result<void> Round::record_failure(Attempt& attempt, Error error) const {
  if (attempt.run.outcome != Outcome::waiting) attempt.run.error = std::move(error.message);
  return record_unpublished(catalog_, tenant_, attempt.run, std::bind_front(is_hopeless, std::cref(attempt)));
}

Result<Run> Round::answer(const Attempt& attempt, const Result<void>& outcome) const {
  if (outcome) return attempt.run;
  const Principal& principal = attempt.view.settings.principal;
  CARBON_ASSIGN(const catalog::View view, command_.context.view());
  // A service's statement had no right that the service lacks.
  if (!requested_by_ || attempt.run.outcome == Outcome::waiting || speaks_for(view, principal.id, principal.service))
    return Failure(outcome.error());
  return Failure({outcome.error().kind,
                  concat(attempt.run.outcome == Outcome::blocked ? attempt.run.reason : "The refresh has failed", ". ",
                         error_for(view, principal.id, ""))});
}

Result<Run> Round::refresh(ObjectId table, bool is_full) {
  CARBON_ASSIGN(const catalog::StatePtr state, catalog_.states.latest(tenant_));
  ViewPtr view = view_of(*state, table);
  if (view) CARBON_TRY(begin(table, view->position.reads));
  view = view ? view_of(*moment_, table) : nullptr;
  if (!view) return not_found("The view has been dropped");
  Attempt attempt = attempt_at(*view, name_in(*moment_, *moment_->table(table)));
  attempt.is_full = is_full;
  CARBON_ASSIGN(const catalog::View asker, command_.context.view());
  attempt.is_vouched_for = requested_by_ && command_.context.caller().channel != schedule_channel &&
                           speaks_for(asker, view->settings.principal.id, view->settings.principal.service);
  Result<void> outcome =
      reads_changed_view(*moment_, *view) ? Result<void>() : pin(command_, attempt, view->position.reads);
  if (outcome) outcome = run_as_principal(command_, attempt, true);
  if (!outcome) CARBON_TRY(record_failure(attempt, outcome.error()));
  if (outcome && attempt.run.method == Method::none) CARBON_TRY(record_unpublished(catalog_, tenant_, attempt.run));
  return answer(attempt, outcome);
}

Result<Run> Round::define(const catalog::Path& name, ObjectId table, const Declaration& declared,
                          const Settings& settings) {
  Attempt attempt = attempt_at({.table = table, .settings = settings}, name);
  attempt.declared = &declared;
  return answer(attempt, run_as_principal(command_, attempt, true));
}

bool reads_changed_view(const catalog::State& state, const MaterializedView& view) {
  return std::ranges::any_of(view.position.reads, [&](const Read& read) {
    const Read now = read.in(state);
    return (read.kind == Read::Kind::view || now.kind == Read::Kind::view) && read.form != now.form;
  });
}

Result<std::set<ObjectId>> read_claims(database::Database& database, TenantId tenant) {
  CARBON_ASSIGN(const database::Rows rows, database.read(select_claims(tenant)));
  std::set<ObjectId> tables;
  for (const database::Row& row : rows) tables.insert(row[0].id<ObjectId>());
  return tables;
}

std::string refresh_text(const catalog::Path& name, const sql::Dialect& dialect) {
  return "REFRESH MATERIALIZED VIEW " + sql::Composer(dialect).dotted(name);
}

sql::Query no_answer() { return {.text = "SELECT true AS done"}; }

}  // namespace carbon::pipelines
