#include "tables/rebuild_facts.h"

#include "base/codec.h"
#include "state/outline.h"
#include "tables/derived_facts.h"
#include "tables/inspect.h"
#include "tables/load.h"
#include "tables/totals.h"

namespace carbon::catalog {
namespace {

using access::Privilege;

using Differences = std::vector<Difference>;

struct Derived {
  Facts facts;
  std::string outline;
};

/// The table's newest ledger entry that has the key in its detail.
Result<std::optional<ledger::Entry>> last_with(const Context& context, const Table& table, std::string_view key) {
  for (std::int64_t before = INT64_MAX;;) {
    const database::Statement select{
        "SELECT seq, detail, time_ms, principal FROM ledger WHERE tenant_id = $1 AND object_id = $2 AND seq < $3"
        " AND detail LIKE $4 AND type <> 'table.unregistered' ORDER BY seq DESC LIMIT 1",
        {context.tenant().id, table.id_text(), before, fmt::format("%\"{}\":%", key)}};
    CARBON_ASSIGN(const database::Rows rows, context.catalog().database.read(select));
    if (rows.empty()) return std::nullopt;
    const database::Row& row = rows.front();
    CARBON_ASSIGN(const json::Value detail, json::parse_stored(row[1].text()));
    if (detail.as_object().contains(key)) {
      return ledger::Entry{.detail = detail.as_object(), .time_ms = row[2].integer(), .principal = row[3].text()};
    }
    before = row[0].integer();
  }
}

Result<Derived> derive(const Context& context, const Table& table) {
  CARBON_ASSIGN(const auto stored, context.catalog().metadata.get(context.tenant().id, table, context.blocking()));
  Derived derived;
  Facts& facts = derived.facts;
  const auto from = [&](const auto& metadata) { return derive_facts(facts, metadata); };
  CARBON_ASSIGN(derived.outline,
                table.kind == Kind::table ? parse_table(*stored).transform(from) : parse_view(*stored).transform(from));
  CARBON_ASSIGN(const auto commit, last_with(context, table, "metadata_location"));
  CARBON_ASSIGN(const auto write, last_with(context, table, written_key));
  facts.last_commit_ms = commit ? commit->time_ms : table.created_ms;
  if (write) {
    facts.written_ms = write->detail.at(written_key).as_int64();
    facts.written_by = write->principal;
  }
  facts.outline_digest = outline_digest(derived.outline);
  facts.outline_seq = table.facts.outline_seq;
  return derived;
}

/// Gives none for a table that is committed to meanwhile, since that commit derives its facts.
Result<Differences> rebuild_one(const Context& context, const TableInfo& info, bool mend) {
  const Table& table = *info.table;
  CARBON_ASSIGN(const Derived derived, derive(context, table));
  Differences differences;
  const auto compare = [&](std::string_view fact, const json::Value& stored, const json::Value& right) {
    if (stored != right) differences.emplace_back(info.name, table.id_text(), std::string(fact), stored, right);
  };
  const json::Object stored = json::write_object(shown(table.facts, table.kind));
  for (const auto& [fact, right] : json::write_object(shown(derived.facts, table.kind))) {
    if (fact != "rows_are_upper_bound" && fact != "missing_totals") compare(fact, stored.at(fact), right);
  }
  CARBON_ASSIGN(const auto outline, context.catalog().database.read(select_outline(context.tenant().id, table)));
  const bool has_outline = !outline.empty() && outline[0][0].text() == derived.outline;
  if (!has_outline) compare("schema", outline.empty() ? "missing" : "another", "the metadata's");
  if (differences.empty()) return differences;

  return context.change<Differences>([&](Change& change) -> Result<Differences> {
    CARBON_TRY(change.require_on_tenant(Privilege::catalog_manage_content));
    const TablePtr now = change.state().table(table.id);
    if (!now || now->version != table.version) return Differences();
    if (!mend) return differences;
    Table next = *now;
    next.facts = derived.facts;
    if (!has_outline) {
      next.facts.outline_seq = change.state().revision.seq + 1;
      change.draft().write(store_outline(context.tenant().id, next, derived.outline));
    }
    change.draft().put(next);
    change.record(
        {.type = "facts.rebuilt", .object_id = table.id_text(), .detail = {{"differences", json::write(differences)}}});
    return differences;
  });
}

}  // namespace

Result<Rebuilt> rebuild(const Context& context, const PageRequest& request, bool mend) {
  CARBON_ASSIGN(const View view, context.view());
  CARBON_TRY(view.require_on_tenant(Privilege::catalog_manage_content));
  CARBON_ASSIGN(const auto page, find_tables(context, {}, request));
  Rebuilt rebuilt{.tables = std::ssize(page.items), .next = page.next()};
  for (const TableInfo& info : page.items) {
    CARBON_ASSIGN(Differences found, rebuild_one(context, info, mend));
    for (Difference& difference : found) {
      if (view.is_restricted(info.table->id)) difference.stored = difference.derived = {};
    }
    rebuilt.differences.insert(rebuilt.differences.end(), found.begin(), found.end());
  }
  return rebuilt;
}

}  // namespace carbon::catalog
