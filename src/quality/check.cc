#include "quality/check.h"

#include <algorithm>
#include <ranges>

#include "auth/authentication.h"
#include "auth/restrictions.h"

#define VERDICT_COLUMNS                                                                                              \
  "v.outcome, v.amount, v.settled_by, v.message, v.cause, v.until_ms, v.check_name, v.snapshot_id, v.basis, v.seq, " \
  "v.time_ms"

namespace carbon::quality {
namespace {

using database::Rows;

constexpr std::int64_t verdicts_kept_per_check = 1000;

Verdict verdict_in(std::span<const database::Value> row) {
  return {.outcome = outcome_names.parse(row[0].text()).value(),
          .count = row[1].optional_integer(),
          .settled_by = row[2].optional_text(),
          .message = row[3].text(),
          .cause = row[4].optional_text(),
          .until_ms = row[5].optional_integer(),
          .check = row[6].text(),
          .snapshot_id = row[7].optional_integer(),
          .basis = row[8].text(),
          .seq = row[9].integer(),
          .time_ms = row[10].integer()};
}

}  // namespace

/// The time of the write is in it because a client chooses its snapshots' ids, and could use one again.
std::string basis_of(const catalog::Table& table) {
  if (table.stage != catalog::Stage::live) return "gone";
  const catalog::Facts& facts = table.facts;
  return fmt::format("{} {} {}", facts.snapshot_id.value_or(-1), facts.schema_id, facts.written_ms.value_or(0));
}

std::string Check::basis(const catalog::State& state) const {
  const auto of = [&](ObjectId id) { return state.table(id) ? basis_of(*state.table(id)) : "gone"; };
  return of(table) + (rule.parent ? ", " + of(*rule.parent) : "");
}

const Verdict* Check::current(const catalog::State& state, std::int64_t now_ms) const {
  return latest && latest->basis == basis(state) && now_ms < latest->until_ms.value_or(INT64_MAX) ? &*latest : nullptr;
}

Result<std::vector<Check>> read_checks(database::Database& database, TenantId tenant, ObjectId table) {
  const database::Statement select{
      "SELECT c.name, c.rule, coalesce(c.tier, ''), c.owner, c.owner_id, c.claims, c.seq, "
      "c.on_failure, " VERDICT_COLUMNS
      " FROM checks c LEFT JOIN verdicts v ON v.tenant_id = $1 AND v.table_id = $2 AND v.seq = c.verdict_seq"
      " WHERE c.tenant_id = $1 AND c.table_id = $2 ORDER BY c.seq",
      {tenant, table}};
  CARBON_ASSIGN(const Rows rows, database.read(select));
  std::vector<Check> checks;
  for (const database::Row& row : rows) {
    checks.push_back({table, row[0].text(), rule_in(row[1].text()), catalog::tier_names.parse(row[2].text()),
                      row[3].text(), row[4].id<SubjectId>(), row[5].text(), row[6].integer(),
                      on_failure_names.parse(row[7].text()).value()});
    if (!row[8].is_null()) checks.back().latest = verdict_in(std::span(row).subspan(8));
  }
  return checks;
}

Result<std::vector<Verdict>> read_verdicts(database::Database& database, TenantId tenant, ObjectId table,
                                           std::int64_t before_seq, std::size_t limit) {
  const database::Statement select{"SELECT " VERDICT_COLUMNS
                                   " FROM verdicts v WHERE tenant_id = $1 AND table_id = $2 AND seq < $3"
                                   " ORDER BY seq DESC LIMIT $4",
                                   {tenant, table, before_seq, limit}};
  CARBON_ASSIGN(const Rows rows, database.read(select));
  return rows | std::views::transform(verdict_in) | std::ranges::to<std::vector>();
}

Verdict shown_to(const catalog::View& view, ObjectId table, const Check* check, Verdict verdict) {
  if (view.is_restricted(table) || (check != nullptr && view.is_restricted(check->rule.parent.value_or(table)))) {
    verdict.count.reset();
    verdict.cause.reset();
    verdict.message = "Its finding is about rows that a policy hides";
  } else if (check != nullptr && check->rule.kind == CheckKind::sql && catalog::is_restricted_anywhere(view)) {
    verdict.cause.reset();
  }
  return verdict;
}

Result<void> store_verdict(catalog::Draft& draft, const Check& check, const Verdict& verdict) {
  const std::int64_t seq = draft.state().revision.seq + 1;
  CARBON_ASSIGN(
      const Rows marked,
      draft.transaction().run(
          {"UPDATE checks SET verdict_seq = $4 WHERE tenant_id = $1 AND table_id = $2 AND seq = $3 RETURNING name",
           {draft.tenant(), check.table, check.seq, seq}}));
  if (marked.empty()) return {};
  draft.write(
      {"INSERT INTO verdicts (tenant_id, table_id, seq, check_name, snapshot_id, basis, outcome, amount,"
       " settled_by, message, cause, time_ms, until_ms)"
       " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13)",
       {draft.tenant(), check.table, seq, check.name, verdict.snapshot_id, verdict.basis,
        outcome_names[verdict.outcome], verdict.count, verdict.settled_by, verdict.message, verdict.cause,
        draft.now_ms(), verdict.until_ms}});
  draft.write(
      {"DELETE FROM verdicts WHERE tenant_id = $1 AND table_id = $2 AND check_name = $3 AND seq <= (SELECT seq"
       " FROM verdicts WHERE tenant_id = $1 AND table_id = $2 AND check_name = $3 ORDER BY seq DESC"
       " LIMIT 1 OFFSET $4)",
       {draft.tenant(), check.table, check.name, verdicts_kept_per_check}});
  const catalog::TablePtr table = draft.state().table(check.table);
  json::Object detail = catalog::TableName{draft.state().path_of(table->parent), table->name}.to_json();
  detail.insert({{"check", check.name},
                 {"kind", check_kinds[check.rule.kind]},
                 {"count", json::nullable(verdict.count)},
                 {"message", verdict.message},
                 {"run_as", check.owner}});
  if (check.rule.parent) detail["referenced_id"] = tenancy::table_id_text(*check.rule.parent);
  std::string type = fmt::format("check.{}", outcome_names[verdict.outcome]);
  std::ranges::replace(type, '_', '-');
  draft.record(catalog::system_caller(),
               {.type = type, .object_id = table->id_text(), .detail = detail, .snapshot_id = verdict.snapshot_id});
  return {};
}

database::Statement forget_causes(TenantId tenant, ObjectId table) {
  return {"UPDATE verdicts SET cause = NULL WHERE tenant_id = $1 AND table_id = $2", {tenant, table}};
}

}  // namespace carbon::quality
