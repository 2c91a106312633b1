#include "pipelines/commits.h"

#include "auth/maintenance.h"
#include "auth/restrictions.h"
#include "base/codec.h"
#include "base/text.h"
#include "lineage/carrying.h"
#include "pipelines/authors.h"
#include "pipelines/freshness.h"
#include "pipelines/options.h"
#include "quality/checks.h"
#include "upkeep/policies.h"

namespace carbon::pipelines {
namespace {

using catalog::Change;
using catalog::Table;
using catalog::TablePtr;

constexpr std::string_view erasure_mark = "erasure";

Result<void> expect(const catalog::Context& context, const std::string& text) {
  return context.change([&](Change& change) -> Result<void> {
    catalog::EngineOperations::set_refreshing(change.draft(), context.caller().operation, text);
    return {};
  });
}

void set_materialized(catalog::Draft& draft, ObjectId id, bool is_materialized) {
  Table table = *draft.state().table(id);
  if (std::exchange(table.is_materialized, is_materialized) != is_materialized) draft.put(table);
}

/// The engine has read the snapshots that it was given, but has gone by the names, columns and policies of a later
/// moment. A refusal is never commit_failed, which engines answer by trying again.
Result<void> check_read_as_planned(Change& change, const Pending& pending, ObjectId written) {
  const std::vector<Read>& reads = pending.position.reads;
  for (const Read& read : reads) {
    if (read.form != read.in(change.state()).form ||
        (read.kind != Read::Kind::mapping && read.restriction != catalog::restriction_key(change, read.table.id)))
      return unprocessable("One of its sources was altered during the refresh; try again");
  }
  const catalog::Path rejects = rejects_of(pending.name);
  const catalog::Context& context = change.context();
  CARBON_ASSIGN(const auto loaded, context.catalog().engine_operations.loaded_by(change.draft(), context.caller()));
  for (const catalog::LoadedTable& each : loaded) {
    const TablePtr table = change.state().table(each.id);
    const catalog::Path name = table ? name_in(change.state(), *table) : catalog::Path();
    if (each.id != written && name != pending.name && name != rejects &&
        !std::ranges::contains(reads, tenancy::TableId(each.id), &Read::table))
      return unprocessable("A name in its query has come to mean another table; try again");
  }
  return {};
}

Result<void> check_room(catalog::Draft& draft) {
  CARBON_ASSIGN(
      const database::Rows count,
      draft.transaction().run({"SELECT count(*) FROM materialized_views WHERE tenant_id = $1", {draft.tenant()}}));
  if (count[0][0].integer() < max_tenant_views) return {};
  return unprocessable("A tenant has at most {} materialized views, those in the trash included", max_tenant_views);
}

Result<void> take_definition(Change& change, const Table& table, const Pending& pending, MaterializedView& view) {
  const std::vector old(std::from_range, std::views::transform(view.definition.constraints, &Constraint::name));
  const std::vector requests(std::from_range,
                             std::views::transform(pending.definition.value().constraints, &Constraint::request));
  CARBON_TRY(quality::replace_checks(change, table, old, requests));
  const bool is_paused = view.settings.is_paused;
  view.definition = *pending.definition;
  view.settings = pending.settings;
  view.settings.is_paused = is_paused;
  record_event(change.draft(), change.context().caller(), table.id, "defined",
               {{"run_as", view.settings.principal.name}, {"by", json::write(pending.run.requested_by)}});
  return {};
}

/// A compaction changes no row, so the view can start from it, and the snapshots before it need not be kept.
bool move_past_compactions(const catalog::State& state, Position& position) {
  bool has_moved = false;
  for (Read& read : position.reads) {
    const Read now = read.in(state);
    if (read.is_like(now)) has_moved = std::exchange(read.snapshot, now.snapshot) != now.snapshot || has_moved;
  }
  return has_moved;
}

Result<void> publish_view(Change& change, const TablePtr& before, const Table& table, const Pending& pending) {
  catalog::Draft& draft = change.draft();
  const ViewPtr known = view_of(change.state(), table.id);
  if (pending.run.table != (before ? table.id : ObjectId()) ||
      (known ? known->version : Uuid()) != pending.version_before)
    return unprocessable("The view was changed during the refresh; try again");
  if (!known) CARBON_TRY(check_room(draft));
  MaterializedView view = known ? *known : MaterializedView{.table = table.id};
  if (pending.definition) CARBON_TRY(take_definition(change, table, pending, view));
  if (const TablePtr rejects = table_at(change.state(), rejects_of(pending.name));
      rejects && view.position.sets_aside && !pending.position.sets_aside && !stored_view(change.state(), rejects->id))
    set_materialized(draft, rejects->id, false);
  link(draft, table.id, view.position.reads, pending.position.reads);
  view.position = pending.position;
  view.version = pending.version;
  view.status = {.tried_ms = pending.run.started_ms};
  move_past_compactions(change.state(), view.position);
  store_and_review(draft, std::move(view), pending.position.time_ms);

  Run run = pending.run;
  run.table = table.id;
  run.outcome = Outcome::succeeded;
  run.snapshot_id = table.facts.snapshot_id;
  record_run(draft, change.context().caller(), std::move(run));
  return {};
}

/// Rows that are set aside were meant for the view, so whatever its own policies hide may be anywhere in them.
Result<void> protect_rejects(Change& change, const Table& rejects, const Pending& pending) {
  const TablePtr view = table_at(change.state(), pending.name);
  if (!view) return {};
  return lineage::carry_protection(
      change, rejects, {.sources = {{.table = view->id, .is_opaque = true, .is_meant_for = true}}}, {view->id});
}

Result<void> publish(Change& change, const TablePtr& before, const Table& after, const Pending& pending) {
  CARBON_TRY(check_read_as_planned(change, pending, after.id));
  const catalog::Path name = name_in(change.state(), after);
  const bool is_view = name == pending.name;
  const bool is_rejects = name == rejects_of(pending.name);
  if ((!is_view && !is_rejects) || (before && !before->is_materialized) ||
      (is_rejects && stored_view(change.state(), after.id)))
    return unprocessable("Another table has taken its name during the refresh; try again");
  if (!before) upkeep::keep_short_history(change.draft(), after.id);
  set_materialized(change.draft(), after.id, true);
  return is_view ? publish_view(change, before, after, pending) : protect_rejects(change, after, pending);
}

/// A comment is no change.
Result<bool> has_other_columns(Change& change, const Table& before, const Table& after) {
  if (before.facts.schema_id == after.facts.schema_id) return false;
  CARBON_ASSIGN(const database::Rows stored,
                change.draft().transaction().run(catalog::select_outline(change.draft().tenant(), before)));
  CARBON_ASSIGN(catalog::Outline old, catalog::parse_outline(stored.at(0)[0].text()));
  CARBON_ASSIGN(catalog::Outline now, catalog::parse_outline(change.outlines.at(after.id)));
  for (catalog::Outline* outline : {&old, &now}) {
    for (iceberg::Field& field : outline->schema.fields) field.doc.reset();
  }
  return old.schema.fields != now.schema.fields;
}

/// A commit to a materialized view's table that is not its refresh.
Result<void> admit(Change& change, const TablePtr& before, const Table& after, const ledger::Entry& entry,
                   bool is_erasure) {
  const identity::Caller& caller = change.context().caller();
  const bool changes_rows = before->facts.written_ms != after.facts.written_ms;
  if (is_erasure || caller.name == catalog::maintenance_name || after.is_fronted()) {
    const ViewPtr view = changes_rows ? view_behind(change.state(), before) : nullptr;
    if (view) demand_full(change.draft(), *view, "Its rows have been changed by an erasure or a repair");
    return {};
  }
  CARBON_ASSIGN(const bool changes_columns, has_other_columns(change, *before, after));
  // Only Carbon's engines are believed that a snapshot is a compaction.
  const bool is_compaction = caller.engine && entry.snapshot_id == after.facts.snapshot_id;
  if (!changes_rows && !changes_columns && entry.type == "table.committed" && (!entry.snapshot_id || is_compaction))
    return {};
  change.context().note_refusal(after.target(), std::nullopt, "Only its refresh writes a materialized view");
  return forbidden("{} belongs to a materialized view, so only its refresh can change its rows or columns",
                   change.name_of(after).text());
}

/// After a rename, a drop or an undrop. A view finds its rejects by their name alone.
void follow_move(catalog::Draft& draft, const TablePtr& before, const Table& after) {
  const ViewPtr known = stored_view(draft.state(), after.id);
  if (!known) {
    const ViewPtr owner = view_behind(draft.state(), before);
    set_materialized(draft, after.id, false);
    if (owner) demand_full(draft, *owner, "The table of its rejects is gone");
    return;
  }
  MaterializedView view = *known;
  if (after.stage != catalog::Stage::live) {
    link(draft, after.id, view.position.reads, {});
    view.status.is_asleep = view.status.is_late = true;
    return store(draft, view);
  }
  link(draft, after.id, {}, view.position.reads);
  view.status.is_late = false;
  if (view.position.sets_aside)
    return demand_full(draft, std::move(view), "Its rejects need a table under its new name");
  store_and_review(draft, std::move(view), draft.now_ms());
}

/// A name without quotes may stand for the newcomer now.
bool is_shadowed(const MaterializedView& view, const catalog::Path& newcomer) {
  return std::ranges::any_of(view.position.reads, [&](const Read& read) {
    return read.name != newcomer && std::ranges::equal(read.name, newcomer, equal_ignoring_case);
  });
}

void tell_readers(catalog::Draft& draft, const TablePtr& before, const Table& after, const ledger::Entry& entry) {
  const catalog::State& state = draft.state();
  const catalog::Path name = name_in(state, after);
  std::vector<ObjectId> readers = readers_of(state, name);
  const bool is_compaction = before && before->facts.written_ms == after.facts.written_ms &&
                             before->facts.snapshot_id != after.facts.snapshot_id;
  const bool is_newcomer = after.stage == catalog::Stage::live && (!before || entry.type.empty());
  for (const ObjectId reader : is_compaction || is_newcomer ? readers : std::vector<ObjectId>()) {
    MaterializedView view = *stored_view(state, reader);
    if (is_compaction && move_past_compactions(state, view.position)) store(draft, view);
    if (is_newcomer && is_shadowed(view, name))
      demand_full(draft, std::move(view), "Another table has a name like that of its source");
  }
  if (entry.type.empty()) readers.append_range(readers_of(state, name_in(state, *before)));
  if (!is_compaction || before->facts.schema_id != after.facts.schema_id) review(draft, std::move(readers));
}

}  // namespace

Result<void> expect_refresh(const catalog::Context& context, const Pending& pending) {
  return expect(context, json::serialize(json::write(pending)));
}

Result<void> expect_erasure(const catalog::Context& context) { return expect(context, std::string(erasure_mark)); }

Result<void> follow_commit(Change& change, const TablePtr& before, const Table& after, const ledger::Entry& entry) {
  const identity::Caller& caller = change.context().caller();
  std::optional<std::string> expected;
  if (caller.engine && !entry.type.empty()) {
    CARBON_ASSIGN(expected, catalog::EngineOperations::refreshing_of(change.draft(), caller.operation));
  }
  if (expected && expected != erasure_mark) {
    CARBON_TRY(publish(change, before, after, json::read_stored<Pending>(json::parse_stored(*expected).value())));
  } else if (after.is_materialized && entry.type.empty()) {
    follow_move(change.draft(), before, after);
  } else if (after.is_materialized) {
    CARBON_TRY(admit(change, before, after, entry, expected.has_value()));
  }
  note_author(change, after, entry);
  tell_readers(change.draft(), before, after, entry);
  return {};
}

}  // namespace carbon::pipelines
