#include "lineage/quota.h"

#include <algorithm>
#include <array>
#include <deque>
#include <map>
#include <ranges>

#include "base/limits.h"
#include "base/text.h"

namespace carbon::lineage {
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

/// A target and a source, of which one is outside the catalog. Only OpenLineage reports have such edges.
using Pair = std::pair<std::string, std::string>;
/// Who made each pair's latest edge, if it has one.
using Reporters = std::map<Pair, std::optional<std::string>>;

struct OldPair {
  Pair pair;
  bool is_shared = false;  ///< another principal has reported it too, so it stays in the tenant
};

Result<Reporters> outside_pairs(catalog::Draft& draft, std::span<const Flow> flows) {
  std::vector<Pair> pairs;
  std::vector<database::Statement> lookups;
  for (const Flow& flow : flows) {
    for (const End& source : flow.sources) {
      if (flow.target.table() && source.table()) continue;
      pairs.emplace_back(flow.target.node, source.node);
      lookups.push_back(
          {"SELECT principal FROM lineage"
           " WHERE tenant_id = $1 AND target = $2 AND source = $3 AND known_by = $4 AND is_latest = 1",
           {draft.tenant(), flow.target.node, source.node, flow.known_by}});
    }
  }
  Reporters reporters;
  if (lookups.empty()) return reporters;
  CARBON_ASSIGN(const std::vector<database::Rows> found, draft.transaction().run_all(lookups));
  for (const auto& [pair, rows] : std::views::zip(pairs, found))
    reporters[pair] = rows.empty() ? std::nullopt : std::optional(std::string(rows[0][0].text()));
  return reporters;
}

/// The caller's pairs but for the reported ones, oldest first, and enough to make room for those.
Result<std::deque<OldPair>> oldest_pairs(catalog::Draft& draft, const identity::Caller& caller,
                                         const Reporters& reported) {
  CARBON_ASSIGN(const database::Rows rows,
                draft.transaction().run(
                    {"SELECT target, source, (SELECT count(*) FROM lineage WHERE tenant_id = $1"
                     " AND target = oldest.target AND source = oldest.source AND principal <> $2)"
                     " FROM (SELECT target, source, time_ms FROM lineage WHERE tenant_id = $1 AND principal = $2"
                     " AND " CARBON_LATEST_OUTSIDE_EDGE " ORDER BY time_ms LIMIT $3) AS oldest ORDER BY time_ms",
                     {draft.tenant(), caller.name, static_cast<std::int64_t>(reported.size())}}));
  std::deque<OldPair> oldest;
  for (const auto& row : rows) {
    Pair pair(row[0].text(), row[1].text());
    if (!reported.contains(pair)) oldest.push_back({std::move(pair), row[2].integer() > 0});
  }
  return oldest;
}

/// Another principal's edge becomes the latest again, so that nobody can remove it by reporting the same pair.
void forget(catalog::Draft& draft, const identity::Caller& caller, const OldPair& old) {
  const auto& [target, source] = old.pair;
  draft.write({"DELETE FROM lineage WHERE tenant_id = $1 AND target = $2 AND source = $3 AND principal = $4",
               {draft.tenant(), target, source, caller.name}});
  if (!old.is_shared) {
    draft.write({"DELETE FROM column_lineage WHERE tenant_id = $1 AND target = $2 AND source = $3",
                 {draft.tenant(), target, source}});
    return;
  }
  draft.write(
      {"UPDATE lineage SET is_latest = 1 WHERE tenant_id = $1 AND target = $2 AND source = $3 AND run = (SELECT run"
       " FROM lineage WHERE tenant_id = $1 AND target = $2 AND source = $3 ORDER BY time_ms DESC LIMIT 1)",
       {draft.tenant(), target, source}});
}

/// Gives the pairs that find no room.
Result<std::set<Pair>> admit(catalog::Draft& draft, const identity::Caller& caller, const Reporters& reported) {
  std::set<Pair> surplus;
  const std::int64_t new_to_caller =
      std::ranges::count_if(reported, [&](const auto& each) { return each.second != caller.name; });
  if (new_to_caller == 0) return surplus;
  CARBON_ASSIGN(const database::Rows held,
                draft.transaction().run({"SELECT count(CASE WHEN principal = $2 THEN 1 END), count(*) FROM lineage"
                                         " WHERE tenant_id = $1 AND " CARBON_LATEST_OUTSIDE_EDGE,
                                         {draft.tenant(), caller.name}}));
  std::int64_t callers_room = max_outside_edges - held[0][0].integer();
  std::int64_t tenants_room = (max_outside_edges * principals_to_fill_a_tenant) - held[0][1].integer();
  std::deque<OldPair> oldest;
  if (new_to_caller > callers_room) {
    CARBON_ASSIGN(oldest, oldest_pairs(draft, caller, reported));
  }
  for (const auto& [pair, reporter] : reported) {
    if (reporter == caller.name) continue;
    const bool replaces = callers_room <= 0 && !oldest.empty();
    const std::int64_t growth = (reporter ? 0 : 1) - (replaces && !oldest.front().is_shared ? 1 : 0);
    if ((callers_room <= 0 && !replaces) || (growth > 0 && tenants_room <= 0)) {
      surplus.insert(pair);
      continue;
    }
    tenants_room -= growth;
    if (replaces) {
      forget(draft, caller, oldest.front());
      oldest.pop_front();
    } else {
      --callers_room;
    }
  }
  return surplus;
}

}  // namespace

Result<void> charge_day(catalog::Draft& draft, const identity::Caller& caller, const Written& more) {
  CARBON_TRY(charge_account(draft, caller.id().hex(), "A principal", 1, more));
  return charge_account(draft, "tenant", "A tenant", principals_to_fill_a_tenant, more);
}

Result<std::set<std::string>> make_outside_room(catalog::Draft& draft, const identity::Caller& caller,
                                                std::vector<Flow>& flows) {
  CARBON_ASSIGN(const Reporters reported, outside_pairs(draft, flows));
  CARBON_ASSIGN(const std::set<Pair> surplus, admit(draft, caller, reported));
  for (Flow& flow : flows)
    std::erase_if(flow.sources, [&](const End& source) { return surplus.contains({flow.target.node, source.node}); });
  std::erase_if(flows, [](const Flow& flow) { return flow.sources.empty(); });
  std::set<std::string> nodes;
  for (const auto& [target, source] : surplus) nodes.insert(tenancy::parse_table_id(target) ? source : target);
  return nodes;
}

}  // namespace carbon::lineage
