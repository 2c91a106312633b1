#include "lineage/statements.h"

#include <algorithm>
#include <array>

#include "auth/restrictions.h"
#include "base/text.h"
#include "lineage/carrying.h"
#include "lineage/columns.h"
#include "lineage/edges.h"
#include "tables/columns.h"

namespace carbon::lineage {
namespace {

/// Whether it may read another snapshot than the current one, which a load does not show. It errs towards yes.
bool may_travel(std::string_view statement) {
  std::string words;
  for (const char c : to_lower(statement)) {
    if (is_ascii_alnum(c) || c == '_') {
      words += c;
    } else if (!words.ends_with(' ')) {
      words += ' ';
    }
  }
  constexpr auto signs = std::to_array<std::string_view>(
      {" as of ", " at version ", " at timestamp ", " branch_", " tag_", " snapshot_id_", " at_timestamp_"});
  return std::ranges::any_of(signs, [&](std::string_view sign) { return words.contains(sign); });
}

/// If the engine has said nothing of the write, any value of any other table that it loaded may be anywhere in it.
Result<void> record_derivations(catalog::Change& change, const catalog::Table& target,
                                std::span<const catalog::LoadedTable> loaded) {
  const identity::Caller& caller = change.context().caller();
  CARBON_ASSIGN(std::vector<access::Derivation> derivations,
                change.context().catalog().engine_operations.derivations_of(change.draft(), caller));
  std::erase_if(derivations,
                [&](const access::Derivation& each) { return each.target.value_or(target.id).id != target.id; });
  access::Derivation unknown;
  std::set<ObjectId> screened(std::from_range, std::views::transform(loaded, &catalog::LoadedTable::id));
  for (const catalog::LoadedTable& table : loaded) {
    if (table.restriction.empty() || table.restriction != catalog::restriction_key(change, table.id))
      screened.erase(table.id);
    if (table.id != target.id) unknown.sources.push_back({.table = table.id, .is_opaque = true});
  }
  if (derivations.empty()) derivations.push_back(std::move(unknown));
  // As one, since the change cannot read what it has just carried.
  access::Derivation all;
  for (const access::Derivation& each : derivations) {
    all.columns.append_range(each.columns);
    all.sources.append_range(each.sources);
    all.names.append_range(each.names);
    all.replaces = all.replaces || each.replaces;
  }
  if (!all.columns.empty()) {
    CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::in(change, target));
    // A column that its block has dropped again is still in a snapshot, and no mask can name it.
    const auto is_there = [&](const access::Derivation::Column& column) {
      return columns.named(column.name).has_value();
    };
    for (access::Derivation::Source& source : all.sources)
      source.is_opaque = source.is_opaque || !std::ranges::all_of(all.columns, is_there);
    store_derivation(change, target, columns, all, caller.operation.text());
  }
  return carry_protection(change, target, all, screened);
}

}  // namespace

Result<void> record_statement_inputs(catalog::Change& change, const catalog::TablePtr& before,
                                     const catalog::Table& after, const ledger::Entry& entry) {
  const identity::Caller& caller = change.context().caller();
  const bool is_made = !before || entry.snapshot_id || after.kind == catalog::Kind::view;
  if (!caller.engine || !is_made || after.stage != catalog::Stage::live) return {};
  CARBON_ASSIGN(auto loaded, change.context().catalog().engine_operations.loaded_by(change.draft(), caller));
  std::erase_if(loaded, std::mem_fn(&catalog::LoadedTable::is_looked_up));
  if (after.kind == catalog::Kind::table) CARBON_TRY(record_derivations(change, after, loaded));
  std::map<ObjectId, std::optional<std::int64_t>> snapshots;
  for (const catalog::LoadedTable& table : loaded) {
    if (table.id == after.id) continue;
    // It moved between two loads, so which the engine read is not known.
    if (auto& known = snapshots.emplace(table.id, table.snapshot_id).first->second; known != table.snapshot_id) {
      known.reset();
    }
  }
  if (snapshots.empty()) return {};

  const database::Statement select{"SELECT statement FROM statements WHERE tenant_id = $1 AND id = $2",
                                   {change.draft().tenant(), caller.operation}};
  CARBON_ASSIGN(const database::Rows text, change.draft().transaction().run(select));
  const auto is_view = [&](const catalog::LoadedTable& table) {
    const catalog::TablePtr found = change.state().table(table.id);
    return found && found->kind == catalog::Kind::view;
  };
  const bool travels = may_travel(text.at(0)[0].text()) || std::ranges::any_of(loaded, is_view);
  Flow flow{.target = {after.id_text(), entry.snapshot_id}, .known_by = "sql", .run = caller.operation.text()};
  for (const auto& [id, snapshot_id] : snapshots) {
    flow.sources.push_back({tenancy::table_id_text(id), travels ? std::nullopt : snapshot_id});
  }
  store_flow(change.draft(), caller, flow);
  return {};
}

}  // namespace carbon::lineage
