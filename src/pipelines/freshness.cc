#include "pipelines/freshness.h"

namespace carbon::pipelines {
namespace {

bool is_timed(const catalog::State& state, const MaterializedView& view) {
  // One with a lag of its own keeps its own time.
  return !view.position.shape.timed_because.empty() ||
         std::ranges::any_of(views_read(state, view.position.reads), [](const ViewPtr& below) {
           return below->status.is_timed && !below->settings.lag_seconds;
         });
}

Status status_in(const catalog::State& state, const MaterializedView& view, std::int64_t since_ms) {
  Status status = view.status;
  status.is_timed = is_timed(state, view);
  status.stale_ms = is_behind(state, view) ? std::optional(status.stale_ms.value_or(since_ms)) : std::nullopt;
  status.failures = 0;
  status.is_asleep = false;
  if (!status.stale_ms && !status.is_timed) status = {.tried_ms = status.tried_ms};
  return status;
}

}  // namespace

bool is_behind(const catalog::State& state, const MaterializedView& view) {
  const std::vector<Read>& reads = view.position.reads;
  return !view.status.whole_because.empty() || view.has_other_standing(state) ||
         std::ranges::any_of(reads, [&](const Read& read) { return !read.is_like(read.in(state)); }) ||
         std::ranges::any_of(views_read(state, reads),
                             [](const ViewPtr& below) { return below->status.stale_ms.has_value(); });
}

void review(catalog::Draft& draft, std::vector<ObjectId> tables) {
  while (!tables.empty()) {
    const ViewPtr known = view_of(draft.state(), tables.back());
    tables.pop_back();
    if (!known) continue;
    Status status = status_in(draft.state(), *known, draft.now_ms());
    const auto gist = [](const Status& of) { return std::tie(of.stale_ms, of.is_timed, of.failures, of.is_asleep); };
    if (gist(status) == gist(known->status)) continue;
    MaterializedView view = *known;
    view.status = std::move(status);
    store(draft, view);
    tables.append_range(readers_of(draft.state(), view));
  }
}

void store_and_review(catalog::Draft& draft, MaterializedView view, std::int64_t since_ms) {
  view.status = status_in(draft.state(), view, since_ms);
  store(draft, view);
  review(draft, readers_of(draft.state(), view));
}

void demand_full(catalog::Draft& draft, MaterializedView view, std::string because) {
  view.version = Uuid::random();
  view.status.whole_because = std::move(because);
  store_and_review(draft, std::move(view), draft.now_ms());
}

}  // namespace carbon::pipelines
