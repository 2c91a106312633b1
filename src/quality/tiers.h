#pragma once

#include "quality/check.h"

namespace carbon::quality {

/// The table's claim, whether the verdicts verify it, and all that keeps them from it; null if it claims no tier. It is
/// worked out whenever it is asked for, so it cannot lag behind a commit.
Result<json::Value> standing_of(const catalog::View& view, const catalog::Table& table);
Result<json::Value> standing_of(const catalog::View& view, const catalog::Table& table, std::span<const Check> checks);

/// For each tier, the kinds of check that a table must have for it, besides those of the tiers below.
Result<json::Object> read_tier_rules(const catalog::Context& context);
/// Replaces those of the tiers that the request names. It needs CATALOG_MANAGE_ACCESS on the tenant.
Result<void> set_tier_rules(const catalog::Context& context, const json::Fields& request);

}  // namespace carbon::quality
