#include "quality/judge.h"

#include <algorithm>

#include "auth/authentication.h"
#include "base/text.h"
#include "quality/query.h"
#include "quality/statistics.h"
#include "sql/own_statements.h"

namespace carbon::quality {
namespace {

/// A rollback changes the rows, and makes them no newer.
std::optional<std::int64_t> rows_written_ms(const Subject& subject) {
  const std::optional<std::int64_t> written_ms = subject.table->facts.written_ms;
  const iceberg::Snapshot* current = subject.metadata->current_snapshot();
  if (!written_ms || current == nullptr) return written_ms;
  const auto is_later = [&](const iceberg::Snapshot& other) { return other.parent_id == current->id; };
  return std::ranges::any_of(subject.metadata->snapshots, is_later)
             ? std::clamp<std::int64_t>(current->timestamp_ms, 0, *written_ms)
             : written_ms;
}

Verdict by_age(const Rule& rule, std::optional<std::int64_t> written_ms, std::int64_t now_ms) {
  if (!written_ms)
    return {.outcome = Outcome::failed, .settled_by = "facts", .message = "It has never been written to"};
  const std::int64_t until_ms = *written_ms + (rule.max_age_seconds.value() * 1000);
  const std::int64_t age_s = (now_ms - *written_ms) / 1000;
  Verdict verdict{
      now_ms < until_ms ? Outcome::passed : Outcome::failed, age_s, "facts",
      fmt::format("Its last write was at {}, and may be {} s old", iso_time(*written_ms), *rule.max_age_seconds)};
  if (verdict.outcome == Outcome::passed) verdict.until_ms = until_ms;
  return verdict;
}

std::string_view breach_of(CheckKind kind) {
  switch (kind) {
    case CheckKind::not_null: return "with a null";
    case CheckKind::unique: return "with the same key as an earlier one";
    case CheckKind::range: return "out of range";
    case CheckKind::accepted_values: return "with a value that is not accepted";
    case CheckKind::references: return "with a key that the other table lacks";
    case CheckKind::sql: return "for which the predicate is false";
    default: return "in all";
  }
}

Verdict by_count(const Rule& rule, std::int64_t count, std::string settled_by) {
  bool passes = count == 0;
  if (rule.kind == CheckKind::row_count) {
    const auto bound = [&](const std::optional<std::string>& text) {
      return text ? value_for({iceberg::TypeKind::int64}, *text).value().integer() : count;
    };
    passes = bound(rule.min) <= count && count <= bound(rule.max);
  }
  return {passes ? Outcome::passed : Outcome::failed, count, std::move(settled_by),
          fmt::format("{} {} {}", count, count == 1 ? "row" : "rows", breach_of(rule.kind))};
}

Result<const Subject*> open(const Judge& judge, const catalog::View& view, ObjectId table) {
  CARBON_TRY(view.find_table(catalog::Kind::table, table, access::Privilege::table_read_data));
  const catalog::TablePtr then = judge.state->table(table);
  if (!then || then->stage != catalog::Stage::live) return commit_failed("The table has come back");
  if (!judge.subjects.contains(table)) {
    CARBON_ASSIGN(Subject subject, Subject::of(view.context(), then));
    judge.subjects.emplace(table, std::move(subject));
  }
  return &judge.subjects.at(table);
}

Result<Verdict> try_to_run(const Judge& judge, const Check& check) {
  const Rule& rule = check.rule;
  CARBON_ASSIGN(auto owner, catalog::authenticate_stored(judge.catalog, check.claims, "check"));
  CARBON_ASSIGN(const auto context, catalog::Context::in_tenant(judge.catalog, std::move(owner), judge.tenant.text(),
                                                                {"check.run", true}, Blocking::allowed));
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const Subject* const opened, open(judge, view, check.table));
  const Subject& subject = *opened;
  const Subject* parent = nullptr;
  if (rule.parent) {
    CARBON_ASSIGN(parent, open(judge, view, *rule.parent));
  }
  context.finish();
  if (rule.kind == CheckKind::freshness) return by_age(rule, rows_written_ms(subject), judge.catalog.clock.now_ms());

  CARBON_ASSIGN(auto manifests, planning::manifests_of(context, subject.table, &judge.cache, judge.still_wanted));
  CARBON_ASSIGN(const std::optional<std::int64_t> count, count_by_statistics(rule, subject, manifests));
  if (count) return by_count(rule, *count, "statistics");

  CARBON_ASSIGN(sql::Query query, query_for(rule, context.tenant(), subject, parent));
  CARBON_ASSIGN(const sql::Engine* engine, sql::engine_for(context.tenant()));
  const auto row = run_for_numbers(judge.statements, context, std::move(query), *engine, judge.still_wanted);
  if (!row || !is_pinned(subject) || (parent != nullptr && !is_pinned(*parent))) {
    CARBON_ASSIGN(const catalog::StatePtr now, judge.catalog.states.latest(judge.tenant));
    // A failure may be no more than that the snapshot has expired.
    if (check.basis(*now) != check.basis(*judge.state)) return commit_failed("The table has moved on");
  }
  CARBON_TRY(row);
  if (!row->contains("n")) return unprocessable("The statement gave no count");
  return by_count(rule, row->at("n"), std::string(engine->name));
}

std::string_view obstacle_of(ErrorKind kind) {
  switch (kind) {
    case ErrorKind::unauthenticated:
    case ErrorKind::forbidden:
    case ErrorKind::no_such_tenant:
    case ErrorKind::no_such_table: return "A table that it needs is gone, or its owner cannot read it";
    case ErrorKind::unavailable: return "The engine or storage was not available";
    default: return "It does not fit the table, or its statement failed";
  }
}

}  // namespace

Result<Verdict> Judge::run(const Check& check) const {
  Result<Verdict> verdict = without_exceptions([&] { return try_to_run(*this, check); });
  if (!verdict) {
    CARBON_TRY(still_wanted());
    if (failed_with(verdict, ErrorKind::commit_failed)) return verdict;
    verdict =
        Verdict{.message = std::string(obstacle_of(verdict.error().kind)), .cause = printable(verdict.error().message)};
  }
  verdict->snapshot_id = state->table(check.table)->facts.snapshot_id;
  verdict->basis = check.basis(*state);
  return verdict;
}

}  // namespace carbon::quality
