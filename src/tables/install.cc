#include "tables/install.h"

#include "auth/restrictions.h"
#include "state/outline.h"
#include "tables/derived_facts.h"
#include "tables/former_names.h"
#include "tables/inheritance.h"
#include "tables/keys.h"
#include "tables/namespaces.h"

namespace carbon::catalog {
namespace {

/// Sets the facts that depend on who commits, and when. `entry` must be the next to be recorded.
void note_history(Change& change, const NextVersion& next, Table& row, ledger::Entry& entry) {
  Facts& facts = row.facts;
  if (next.changes_rows) {
    // It must not repeat, since an equal one is taken to mean equal rows.
    const std::int64_t later_ms = std::max(facts.last_commit_ms, facts.written_ms.value_or(-1) + 1);
    facts.written_ms =
        next.written_ms == facts.written_ms ? later_ms : std::min(later_ms, next.written_ms.value_or(INT64_MAX));
    facts.written_by = change.context().caller().name;
    entry.detail[written_key] = *facts.written_ms;
  }
  if (const std::int64_t digest = outline_digest(next.outline); digest != facts.outline_digest) {
    facts.outline_digest = digest;
    facts.outline_seq = change.state().revision.seq + 1;
    change.draft().write(store_outline(change.draft().tenant(), row, next.outline));
  }
}

}  // namespace

bool base_stands(const View& view, const NextVersion& next) {
  const TablePtr current = view.state().table(next.row.id);
  if (view.resolve(next.name) != (next.is_new() ? nullptr : current)) return false;
  if (!current || !next.base) return !current && !next.base;
  return current->stage == next.base->stage && current->version == next.base->version &&
         current->facts.outline_seq == next.base->facts.outline_seq &&
         current->custody_token() == next.base->custody_token();
}

Result<void> check_unused(Change& change, ObjectId id) {
  const database::Statement select = select_retired(change.context().tenant().id, id);
  CARBON_ASSIGN(const database::Rows retired, change.draft().transaction().run(select));
  // The nil id is the tenant's, and grants on a namespace hang on its id too.
  if (!retired.empty() || id.is_nil() || (change.state().has_object(id) && !change.state().table(id))) {
    return already_exists("The id {} has been used before", tenancy::table_id_text(id));
  }
  return {};
}

Result<Table> admit(Change& change, const NextVersion& next) {
  Table row = next.row;
  row.locations = next.claims.locations();
  const TablePtr current = change.state().table(row.id);
  if (next.is_new()) {
    CARBON_ASSIGN(row.parent, claim_home(change, next.name.space, Privilege::table_create));
    for (const Privilege needed : next.needed) CARBON_TRY(change.require(change.state().target(row.parent), needed));
    if (!current) CARBON_TRY(check_unused(change, row.id));
    if (row.stage == Stage::staged) {
      row.expires_ms = reservation_end_ms(change.context().catalog().options, change.draft().now_ms());
    }
  } else {
    for (const Privilege needed : next.needed) {
      CARBON_ASSIGN(const View::Found found, next.is_under_policies ? change.find_under_policies(next.name, needed)
                                                                    : change.find_table(row.kind, next.name, needed));
      if (found.withheld) CARBON_TRY(check_applied(change, row.id));
    }
    row.parent = current->parent;
    row.name = current->name;
    row.is_protected = current->is_protected;
    row.is_materialized = current->is_materialized;
  }
  if (next.needs_access_manager) CARBON_TRY(change.require_on_tenant(Privilege::catalog_manage_access));
  CARBON_TRY(next.claims.confirm(change));
  return row;
}

Result<TablePtr> install(Change& change, const NextVersion& next, Table row) {
  row.facts.last_commit_ms = change.draft().now_ms();
  row.is_registered = (next.base && next.base->is_registered) || next.event == "registered" || next.event == "linked" ||
                      next.event == "bypassed";
  row.has_default_upkeep = !row.is_registered && !row.custody && (next.is_new() || next.base->has_default_upkeep);
  ledger::Entry entry = next.entry;
  entry.type = fmt::format("{}.{}", kind_names[row.kind], next.event);
  entry.object_id = row.id_text();
  for (const auto& field : change.name_of(row).to_json()) entry.detail[field.key()] = field.value();
  if (!row.metadata_file.empty()) entry.detail["metadata_location"] = row.metadata_file;
  if (row.stage == Stage::live) note_history(change, next, row, entry);
  change.record(entry);
  TablePtr stored = change.draft().put(row);
  change.outlines[row.id] = next.outline;
  if (next.is_new() && row.stage == Stage::live) {
    CARBON_TRY(take_name(change.draft(), row, next.outline));
    if (row.facts.snapshot_id && !row.custody) CARBON_TRY(check_gains_no_key(change, row.id, {}));
  }
  if (!next.is_new()) CARBON_TRY(follow_schema(change.draft(), *next.base, row, next.outline));
  for (const CommitParticipant& join_in : change.context().catalog().participants) {
    if (row.stage == Stage::live)
      CARBON_TRY(join_in(change, next.base && next.base->stage != Stage::staged ? next.base : nullptr, row, entry));
  }
  return stored;
}

}  // namespace carbon::catalog
