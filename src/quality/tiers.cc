#include "quality/tiers.h"

#include <algorithm>

namespace carbon::quality {
namespace {

using catalog::tier_names;

Result<database::Rows> read_rules(const catalog::Context& context) {
  return context.catalog().database.read(
      {"SELECT tier, kind FROM tier_rules WHERE tenant_id = $1 ORDER BY kind", {context.tenant().id}});
}

json::Object gap(json::Value check, std::string_view state, std::optional<std::int64_t> count,
                 std::string_view message) {
  return {{"check", std::move(check)}, {"state", state}, {"count", json::nullable(count)}, {"message", message}};
}

}  // namespace

Result<json::Value> standing_of(const catalog::View& view, const catalog::Table& table) {
  if (!view.state().labels(table.id)->tier) return nullptr;
  const catalog::Context& context = view.context();
  CARBON_ASSIGN(const auto checks, read_checks(context.catalog().database, context.tenant().id, table.id));
  return standing_of(view, table, checks);
}

Result<json::Value> standing_of(const catalog::View& view, const catalog::Table& table, std::span<const Check> checks) {
  const std::optional<catalog::Tier> claim = view.state().labels(table.id)->tier;
  if (!claim) return nullptr;
  json::Array gaps;
  std::set<std::string_view> kinds;
  for (const Check& check : checks) {
    if (!check.tier || *check.tier > *claim) continue;
    kinds.insert(check_kinds[check.rule.kind]);
    const Verdict* verdict = check.current(view.state(), view.context().catalog().clock.now_ms());
    if (verdict == nullptr) {
      gaps.push_back(gap(json::Value(check.name), "pending", std::nullopt, "It has not run on the table as it is now"));
    } else if (verdict->outcome != Outcome::passed) {
      const Verdict shown = shown_to(view, table.id, &check, *verdict);
      gaps.push_back(gap(json::Value(check.name), outcome_names[shown.outcome], shown.count, shown.message));
    }
  }
  if (kinds.empty()) gaps.push_back(gap(nullptr, "missing", std::nullopt, "The table has no check for this tier"));
  CARBON_ASSIGN(const database::Rows rules, read_rules(view.context()));
  for (const database::Row& rule : rules) {
    if (tier_names.parse(rule[0].text()) > claim || !kinds.insert(rule[1].text()).second) continue;
    gaps.push_back(
        gap(nullptr, "missing", std::nullopt, fmt::format("{} requires a {} check", rule[0].text(), rule[1].text())));
  }
  return json::Object{{"claim", tier_names[*claim]}, {"verified", gaps.empty()}, {"gaps", gaps}};
}

Result<json::Object> read_tier_rules(const catalog::Context& context) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(view.require_on_tenant(std::nullopt));
  CARBON_ASSIGN(const database::Rows rules, read_rules(context));
  json::Object out;
  for (const std::string_view tier : tier_names.names) out[tier].emplace_array();
  for (const database::Row& rule : rules) out.at(rule[0].text()).as_array().emplace_back(rule[1].text());
  return out;
}

Result<void> set_tier_rules(const catalog::Context& context, const json::Fields& request) {
  return context.change([&](catalog::Change& change) -> Result<void> {
    CARBON_TRY(change.require_on_tenant(access::Privilege::catalog_manage_access));
    CARBON_TRY(request.allow_only({"bronze", "silver", "gold"}));
    json::Object detail;
    for (const std::string_view tier : tier_names.names) {
      CARBON_ASSIGN(const auto kinds, request.optional<std::vector<std::string>>(tier));
      if (!kinds) continue;
      change.draft().write({"DELETE FROM tier_rules WHERE tenant_id = $1 AND tier = $2", {context.tenant().id, tier}});
      json::Array& recorded = detail[tier].emplace_array();
      for (const std::string& text : *kinds) {
        CARBON_ASSIGN(const CheckKind kind, parse_check_kind(text));
        if (std::ranges::contains(recorded, json::Value(check_kinds[kind]))) continue;
        recorded.emplace_back(check_kinds[kind]);
        change.draft().write({"INSERT INTO tier_rules (tenant_id, tier, kind) VALUES ($1, $2, $3)",
                              {context.tenant().id, tier, check_kinds[kind]}});
      }
    }
    if (detail.empty()) return bad_request(R"(Say what a tier requires, as in "gold": ["unique"])");
    change.record({.type = "tiers.updated", .detail = detail});
    return {};
  });
}

}  // namespace carbon::quality
