#include "lineage/edges.h"

namespace carbon::lineage {
namespace {

constexpr std::int64_t run_memory_ms = 7LL * 24 * 3600 * 1000;

// An edge from outside stays, as it may be the only record of where a table came from. The wider condition is that of
// the partial index, which serves only a query that repeats it.
#define OLD_EDGE_TO_OUTSIDE "time_ms < $1 AND " CARBON_LATEST_OUTSIDE_EDGE " AND substr(target, 1, 1) = '['"

#define OLD_COLUMN_EDGE_OUTSIDE "time_ms < $1 AND (substr(target, 1, 1) = '[' OR substr(source, 1, 1) = '[')"

Result<void> sweep(database::Database& database, std::int64_t now_ms, std::int64_t edge_age_ms) {
  return database.write(
      {{"DELETE FROM lineage WHERE (tenant_id, target, source, known_by, run) IN (SELECT tenant_id, target, source,"
        " known_by, run FROM lineage WHERE is_latest = 0 AND time_ms < $1 LIMIT 5000)",
        {now_ms - edge_age_ms}},
       {"DELETE FROM lineage WHERE (tenant_id, target, source, known_by, run) IN (SELECT tenant_id, target, source,"
        " known_by, run FROM lineage WHERE " OLD_EDGE_TO_OUTSIDE " LIMIT 5000)",
        {now_ms - edge_age_ms}},
       {"DELETE FROM column_lineage WHERE (tenant_id, target, source) IN (SELECT tenant_id, target, source FROM "
        "column_lineage WHERE " OLD_COLUMN_EDGE_OUTSIDE " LIMIT 5000) AND time_ms < $1",
        {now_ms - edge_age_ms}},
       {"DELETE FROM lineage_runs WHERE time_ms < $1", {now_ms - run_memory_ms}}});
}
constexpr std::int64_t max_outside_history = 100;

/// Anyone who may read a table can report such edges, so their number must not grow with the reports. No walk reaches a
/// replaced one that has no snapshot.
void make_room_for_outside_target(catalog::Draft& draft, const identity::Caller& caller, const End& source,
                                  const End& target) {
  draft.write(
      {"DELETE FROM lineage WHERE tenant_id = $1 AND target = $2 AND source = $3 AND principal = $4"
       " AND (source_snapshot_id IS NULL OR source_snapshot_id = $5 OR run NOT IN (SELECT run FROM lineage"
       " WHERE tenant_id = $1 AND target = $2 AND source = $3 AND principal = $4 ORDER BY time_ms DESC LIMIT $6))",
       {draft.tenant(), target.node, source.node, caller.name, source.snapshot_id, max_outside_history - 1}});
}

}  // namespace

void store_flow(catalog::Draft& draft, const identity::Caller& caller, const Flow& flow) {
  for (const End& source : flow.sources) {
    if (!flow.target.table()) make_room_for_outside_target(draft, caller, source, flow.target);
    draft.write(
        {"UPDATE lineage SET is_latest = 0"
         " WHERE tenant_id = $1 AND target = $2 AND source = $3 AND known_by = $4 AND is_latest = 1",
         {draft.tenant(), flow.target.node, source.node, flow.known_by}});
    draft.write(
        {"INSERT INTO lineage (tenant_id, target, source, known_by, run, target_snapshot_id, source_snapshot_id,"
         " job, principal, time_ms, is_latest) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, 1)"
         " ON CONFLICT (tenant_id, target, source, known_by, run) DO UPDATE SET target_snapshot_id = $6,"
         " source_snapshot_id = $7, job = $8, principal = $9, time_ms = $10, is_latest = 1",
         {draft.tenant(), flow.target.node, source.node, flow.known_by, flow.run, flow.target.snapshot_id,
          source.snapshot_id, flow.job, caller.name, draft.now_ms()}});
  }
}

void add_edges(catalog::Catalog& catalog, std::int64_t lineage_seconds) {
  catalog.registry.add_table("lineage");
  catalog.registry.add_table("lineage_runs");
  catalog.registry.on_erase("table", "DELETE FROM lineage WHERE tenant_id = $1 AND target = 'ds_' || $2");
  catalog.registry.add_table("column_lineage");
  catalog.registry.on_erase("table", "DELETE FROM column_lineage WHERE tenant_id = $1 AND target = 'ds_' || $2");
  for (const char* kind : {"table", "foreign"}) {
    catalog.registry.on_erase(kind, "DELETE FROM lineage WHERE tenant_id = $1 AND source = 'ds_' || $2");
    catalog.registry.on_erase(kind, "DELETE FROM column_lineage WHERE tenant_id = $1 AND source = 'ds_' || $2");
  }
  const auto age_ms = [lineage_seconds] { return lineage_seconds * 1000; };
  catalog.jobs.add(
      {.name = "lineage",
       .run = [&catalog,
               age_ms](jobs::Lease&) { return jobs::done(sweep(catalog.database, catalog.clock.now_ms(), age_ms())); },
       .finders = {jobs::Finder::any("lineage WHERE is_latest = 0 AND time_ms < $1", age_ms),
                   jobs::Finder::any("lineage WHERE " OLD_EDGE_TO_OUTSIDE, age_ms),
                   jobs::Finder::any("column_lineage WHERE " OLD_COLUMN_EDGE_OUTSIDE, age_ms),
                   jobs::Finder::any("lineage_runs WHERE time_ms < $1", [] { return run_memory_ms; })},
       .stops_while_paused = false});
}

}  // namespace carbon::lineage
