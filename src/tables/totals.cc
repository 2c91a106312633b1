#include "tables/totals.h"

#include <algorithm>

#include "auth/restrictions.h"
#include "tables/labels.h"

namespace carbon::catalog {
namespace {

/// The totals are a client's word, and their sum could wrap.
void add_to(std::int64_t& sum, std::int64_t amount) { sum += std::min(amount, INT64_MAX - sum); }

/// Unknown, not zero, if all that there is lies in the tables that lack the total.
json::Value sum_or_null(std::int64_t sum, std::int64_t tables_without) {
  return sum == 0 && tables_without > 0 ? json::Value() : sum;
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

  json::Object to_json() const {
    return {{"tables", tables},
            {"views", views},
            {"rows", sum_or_null(rows, without_rows)},
            {"files", sum_or_null(files, without_files)},
            {"bytes", sum_or_null(bytes, without_bytes)},
            {"tables_with_upper_bound", with_deletes},
            {"tables_with_missing_totals", without_totals},
            {"tables_with_missing_rows", without_rows},
            {"last_write_at", json::nullable(written_ms.transform(iso_time))}};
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

json::Object describe(const View& view, ObjectId space, const Totals& totals) {
  json::Object out = to_json(*view.state().labels(space));
  out["namespace"] = json::to_array(view.state().path_of(space));
  out["totals"] = totals.to_json();
  return out;
}

/// Adds each namespace directly below to `below`, unless that is null.
Totals sum_up(const View& view, ObjectId space, json::Array* below) {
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

json::Object to_json(const Facts& facts, Kind kind) {
  json::Object out;
  json::Array missing;
  for (const auto& [name, total] : {std::pair{"rows", facts.rows}, {"files", facts.files}, {"bytes", facts.bytes}}) {
    out[name] = json::nullable(total);
    if (!total && kind == Kind::table) missing.emplace_back(name);
  }
  out.insert({{"delete_files", json::nullable(facts.delete_files)},
              {"rows_are_upper_bound", facts.rows_are_upper_bound()},
              {"missing_totals", missing},
              {"snapshot_id", json::exact(facts.snapshot_id)},
              {"schema_id", facts.schema_id},
              {"last_commit_at", iso_time(facts.last_commit_ms)},
              {"last_write_at", json::nullable(facts.written_ms.transform(iso_time))},
              {"last_writer", json::unless_empty(facts.written_by)}});
  return out;
}

Result<json::Object> totals_of(const Context& context, const Path& space) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_ASSIGN(const access::Target target, find_object(view, {space}, std::nullopt));
  json::Array below;
  json::Object out = describe(view, target.id, sum_up(view, target.id, &below));
  out["namespaces"] = std::move(below);
  return out;
}

}  // namespace carbon::catalog
