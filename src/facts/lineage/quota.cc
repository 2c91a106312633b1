#include "facts/lineage/quota.h"

#include <algorithm>
#include <array>

#include "base/limits.h"
#include "base/text.h"

namespace carbon::facts {
namespace {

constexpr std::int64_t quota_day_ms = 24LL * 3600 * 1000;
constexpr std::int64_t principals_to_fill_a_tenant = 10;
constexpr std::int64_t max_outside_edges = 2000;

struct DailyLimit {
  std::int64_t Written::* amount;
  std::string_view key;
  std::int64_t most;
  std::string_view unit;
};

constexpr std::array daily_limits{DailyLimit{&Written::events, "events", 20'000, "events"},
                                  DailyLimit{&Written::edges, "edges", 20'000, "edges"},
                                  DailyLimit{&Written::run_bytes, "run_bytes", 32 * mib, "bytes of runs"}};

/// A day's totals are a row of `lineage_runs`, and are swept with those. No principal has the id `quota`.
Result<void> charge_account(catalog::Draft& draft, const std::string& account, std::string_view who,
                            std::int64_t shares, const Written& more) {
  CARBON_ASSIGN(
      const database::Rows rows,
      draft.transaction().run({"SELECT json, time_ms FROM lineage_runs"
                               " WHERE tenant_id = $1 AND reporter_id = 'quota' AND run = $2 AND time_ms > $3",
                               {draft.tenant(), account, draft.now_ms() - quota_day_ms}}));
  const std::int64_t began_ms = rows.empty() ? draft.now_ms() : rows[0][1].integer();
  json::Object totals = rows.empty() ? json::Object() : json::parse_stored(rows[0][0].text()).value().as_object();
  for (const DailyLimit& limit : daily_limits) {
    const std::int64_t total = (rows.empty() ? 0 : totals.at(limit.key).as_int64()) + more.*limit.amount;
    if (total > limit.most * shares) {
      return too_large("{} can report lineage of at most {} {} in a day; send the event again after {}", who,
                       limit.most * shares, limit.unit, iso_time(began_ms + quota_day_ms));
    }
    totals[limit.key] = total;
  }
  draft.write(
      {"INSERT INTO lineage_runs (tenant_id, reporter_id, run, json, time_ms) VALUES ($1, 'quota', $2, $3, $4)"
       " ON CONFLICT (tenant_id, reporter_id, run) DO UPDATE SET json = $3, time_ms = $4",
       {draft.tenant(), account, json::serialize(totals), began_ms}});
  return {};
}

Failure no_outside_room(std::string_view who, std::int64_t most) {
  return too_large(
      "{} can have at most {} edges to and from datasets outside the catalog. Leave the new ones out, or wait for "
      "those that are no longer reported to expire",
      who, most);
}

}  // namespace

Result<void> charge_day(catalog::Draft& draft, const identity::Caller& caller, const Written& more) {
  CARBON_TRY(charge_account(draft, caller.id().hex(), "A principal", 1, more));
  return charge_account(draft, "tenant", "A tenant", principals_to_fill_a_tenant, more);
}

Result<void> require_outside_room(catalog::Draft& draft, const identity::Caller& caller, std::span<const Flow> flows) {
  std::vector<database::Statement> lookups;
  for (const Flow& flow : flows) {
    for (const End& source : flow.sources) {
      if (flow.target.table() && source.table()) continue;
      lookups.push_back(
          {"SELECT principal FROM lineage"
           " WHERE tenant_id = $1 AND target = $2 AND source = $3 AND known_by = $4 AND is_latest = 1",
           {draft.tenant(), flow.target.node, source.node, flow.known_by}});
    }
  }
  if (lookups.empty()) return {};
  CARBON_ASSIGN(const std::vector<database::Rows> found, draft.transaction().run_all(lookups));
  const std::int64_t new_to_tenant = std::ranges::count_if(found, &database::Rows::empty);
  const std::int64_t new_to_caller = std::ranges::count_if(
      found, [&](const database::Rows& rows) { return rows.empty() || rows[0][0].text() != caller.name; });
  if (new_to_caller == 0) return {};
  CARBON_ASSIGN(const database::Rows held,
                draft.transaction().run({"SELECT count(CASE WHEN principal = $2 THEN 1 END), count(*) FROM lineage"
                                         " WHERE tenant_id = $1 AND " CARBON_LATEST_OUTSIDE_EDGE,
                                         {draft.tenant(), caller.name}}));
  if (held[0][0].integer() + new_to_caller > max_outside_edges)
    return no_outside_room("A principal", max_outside_edges);
  constexpr std::int64_t for_tenant = max_outside_edges * principals_to_fill_a_tenant;
  if (new_to_tenant > 0 && held[0][1].integer() + new_to_tenant > for_tenant)
    return no_outside_room("A tenant", for_tenant);
  return {};
}

}  // namespace carbon::facts
