#include "tables/totals.h"

#include <algorithm>

#include "auth/restrictions.h"
#include "tables/labels.h"

namespace carbon::catalog {
namespace {

/// The totals are a client's word, and their sum could wrap.
void add_to(std::int64_t& sum, std::int64_t amount) { sum += std::min(amount, INT64_MAX - sum); }

/// Unknown, not zero, if all that there is lies in the tables that lack the total.
std::optional<std::int64_t> sum_or_null(std::int64_t sum, std::int64_t tables_without) {
  return sum == 0 && tables_without > 0 ? std::nullopt : std::optional(sum);
}

struct Totals {
  std::int64_t tables = 0;
  std::int64_t views = 0;
  std::int64_t rows = 0;
  std::int64_t files = 0;
  std::int64_t bytes = 0;
  std::int64_t with_deletes = 0;
  std::int64_t without_totals = 0;
  std::int64_t without_rows = 0;
  std::int64_t without_files = 0;
  std::int64_t without_bytes = 0;
  std::optional<std::int64_t> written_ms;

  void add(const Totals& more) {
    for (const auto sum :
         {&Totals::tables, &Totals::views, &Totals::rows, &Totals::files, &Totals::bytes, &Totals::with_deletes,
          &Totals::without_totals, &Totals::without_rows, &Totals::without_files, &Totals::without_bytes}) {
      add_to(this->*sum, more.*sum);
    }
    written_ms = std::max(written_ms, more.written_ms);
  }

  ShownTotals shown() const {
    return {tables,
            views,
            sum_or_null(rows, without_rows),
            sum_or_null(files, without_files),
            sum_or_null(bytes, without_bytes),
            with_deletes,
            without_totals,
            without_rows,
            written_ms};
  }
};

Totals totals_of(const View& view, const Table& table) {
  if (table.kind == Kind::view) return {.views = 1};
  const Facts facts = facts_for(view, table);
  return {.tables = 1,
          .rows = facts.rows.value_or(0),
          .files = facts.files.value_or(0),
          .bytes = facts.bytes.value_or(0),
          .with_deletes = facts.rows_are_upper_bound() ? 1 : 0,
          .without_totals = facts.rows && facts.files && facts.bytes ? 0 : 1,
          .without_rows = facts.rows ? 0 : 1,
          .without_files = facts.files ? 0 : 1,
          .without_bytes = facts.bytes ? 0 : 1,
          .written_ms = facts.written_ms};
}

NamespaceTotals describe(const View& view, ObjectId space, const Totals& totals) {
  return {labels_of(view.state(), space), view.state().path_of(space), totals.shown()};
}

/// Adds each namespace directly below to `below`, unless that is null.
Totals sum_up(const View& view, ObjectId space, std::vector<NamespaceTotals>* below) {
  Totals totals;
  view.state().scan_tables(space, "", [&](const TablePtr& table) {
    if (view.decide(table->target()).visible) totals.add(totals_of(view, *table));
    return true;
  });
  view.state().scan_spaces(space, "", [&](const NamespacePtr& inner) {
    const Totals inside = sum_up(view, inner->id, nullptr);
    totals.add(inside);
    if (below != nullptr && view.decide(inner->target()).visible) below->push_back(describe(view, inner->id, inside));
    return true;
  });
  return totals;
}

}  // namespace

ShownFacts shown(const Facts& facts, Kind kind) {
  std::vector<std::string> missing;
  for (const auto& [name, total] : {std::pair{"rows", facts.rows}, {"files", facts.files}, {"bytes", facts.bytes}}) {
    if (!total && kind == Kind::table) missing.emplace_back(name);
  }
  return {facts.rows,      facts.files,       facts.bytes,     facts.delete_files,   facts.rows_are_upper_bound(),
          missing,         facts.snapshot_id, facts.schema_id, facts.last_commit_ms, facts.written_ms,
          facts.written_by};
}

Result<TotalsTree> totals_of(const Context& context, const Path& space) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const access::Target target, find_object(view, {space}, std::nullopt));
  TotalsTree out;
  out.top = describe(view, target.id, sum_up(view, target.id, &out.namespaces));
  return out;
}

}  // namespace carbon::catalog
