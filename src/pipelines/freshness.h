#pragma once

#include "pipelines/materialized.h"

/// Which views lack a change. It is kept up in the transaction of whatever bears on it, so an idle view costs nothing.
namespace carbon::pipelines {

/// Whether the view, or one below it, needs a refresh for a change that the state has.
bool is_behind(const catalog::State& state, const MaterializedView& view);

/// Looks again at the views of these tables, and at those above each that it changes. One that has failed or been
/// blocked gets another try.
void review(catalog::Draft& draft, std::vector<ObjectId> tables);

/// Stores the view after a change to itself, and reviews those above it. If it is behind, that is `since_ms` at the
/// latest.
void store_and_review(catalog::Draft& draft, MaterializedView view, std::int64_t since_ms);

/// Refuses the refresh that may be under way, and makes the next a full one.
void demand_full(catalog::Draft& draft, MaterializedView view, std::string because);

}  // namespace carbon::pipelines
