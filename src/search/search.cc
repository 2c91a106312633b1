#include "search/search.h"

#include <algorithm>
#include <ranges>

#include "auth/object_name.h"
#include "base/words.h"
#include "quality/tiers.h"
#include "tables/labels.h"

namespace carbon::search {
namespace {

constexpr std::size_t max_words = 32;
constexpr std::size_t max_candidates = 2000;

/// False once there are too many.
bool add_all_in(const catalog::State& state, ObjectId object, std::vector<ObjectId>& ids) {
  const auto add = [&](ObjectId id) {
    ids.push_back(id);
    return ids.size() <= max_candidates;
  };
  if (!add(object) || state.table(object)) return ids.size() <= max_candidates;
  state.scan_tables(object, "", [&](const catalog::TablePtr& table) { return add(table->id); });
  state.scan_spaces(object, "", [&](const catalog::NamespacePtr& space) { return add_all_in(state, space->id, ids); });
  state.scan_foreign(object, "", [&](const catalog::ForeignPtr& child) { return add_all_in(state, child->id, ids); });
  return ids.size() <= max_candidates;
}

/// For a caller who sees little, it is quicker to rank all that they might see than to pass over the rest.
std::optional<std::vector<ObjectId>> candidates_for(const catalog::View& view, ObjectId within) {
  const catalog::State& state = view.state();
  std::vector<ObjectId> ids;
  if (!within.is_nil() && add_all_in(state, within, ids)) return ids;
  if (!view.decide({}).held.empty()) return std::nullopt;
  ids.clear();
  for (const ObjectId granted : view.granted_objects()) {
    if (!add_all_in(state, granted, ids)) return std::nullopt;
    for (ObjectId above = state.parent(granted); !above.is_nil(); above = state.parent(above)) ids.push_back(above);
  }
  return ids;
}

bool is_shown(const catalog::View& view, ObjectId within, ObjectId id) {
  const catalog::State& state = view.state();
  const catalog::TablePtr table = state.table(id);
  if (table ? table->stage != catalog::Stage::live
            : !state.space(id) && !state.foreign(id) && !is_users_document(state, id))
    return false;
  ObjectId above = id;
  while (!above.is_nil() && above != within) above = state.parent(above);
  return above == within && view.decide(state.target(id)).visible;
}

Result<Found> describe(const catalog::View& view, const Index::Hit& hit, std::size_t word_count) {
  const catalog::State& state = view.state();
  Found found{.id = state.target(hit.id).id_text().value(),
              .kind = "namespace",
              .labels = labels_of(state, hit.id),
              .score = hit.score};
  for (const Place place : hit.places | std::views::take(word_count)) {
    if (!std::ranges::contains(found.matched, place_names[place])) found.matched.emplace_back(place_names[place]);
  }
  if (const catalog::ForeignPtr foreign = state.foreign(hit.id)) {
    found.kind = catalog::foreign_kinds[foreign->kind];
    found.name = {state.coordinate_of(foreign->parent), foreign->name};
    return found;
  }
  if (const catalog::RegisteredPtr other = state.registered(hit.id)) {
    found.kind = other->kind->name;
    found.name.leaf = other->name;
    return found;
  }
  const catalog::TablePtr table = state.table(hit.id);
  found.name = {state.path_of(state.parent(hit.id)), table ? table->name : state.space(hit.id)->name};
  if (!table) return found;
  found.kind = catalog::kind_names[table->kind];
  CARBON_ASSIGN(found.tier, quality::standing_of(view, *table));
  return found;
}

Result<Results> search_for(const std::string& text, const catalog::Context& context, Indexes& indexes,
                           const SearchRequest& request) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  const bool is_foreign = view.nearest_foreign(request.space) != nullptr && request.space.size() < 3;
  const auto place = is_foreign ? catalog::ObjectName::foreign(request.space) : catalog::ObjectName{request.space};
  CARBON_ASSIGN(const access::Target within, find_object(view, place, std::nullopt));
  Index::Query query{.words = words_in(text),
                     .limit = request.limit + 1,
                     .is_shown = [&](ObjectId id) { return is_shown(view, within.id, id); },
                     .candidates = candidates_for(view, within.id)};
  const std::size_t word_count = query.words.size();
  for (const auto& [field, value] : request.filters) {
    if (field == "tier") CARBON_TRY(catalog::parse_tier(value));
    query.words.push_back(Document::filter_word(field, value));
  }
  if (query.words.empty() || query.words.size() > max_words) {
    return bad_request("A search takes 1 to {} words, tags, owners or tiers; a word has letters or digits", max_words);
  }
  CARBON_ASSIGN(const auto hits, indexes.search(context.tenant().id, view.state().revision, query));
  std::vector<Found> results;
  for (const Index::Hit& hit : hits | std::views::take(request.limit)) {
    CARBON_ASSIGN(results.emplace_back(), describe(view, hit, word_count));
  }
  return Results{results, hits.size() > request.limit};
}

}  // namespace

Result<Results> search(const catalog::Context& context, Indexes& indexes, const SearchRequest& request) {
  CARBON_ASSIGN(Results found, search_for(request.text, context, indexes, request));
  const std::string spaced = with_humps_apart(request.text);
  if (spaced == request.text || !found.results.empty()) return found;
  return search_for(spaced, context, indexes, request).value_or(found);
}

}  // namespace carbon::search
