#include "cutover/inventory.h"

#include "base/codec.h"
#include "base/text.h"
#include "cutover/survey.h"

namespace carbon::cutover {
namespace {

Result<void> walk_below(const Ask& ask, const Progress& progress, const Levels& path, Inventory& found) {
  CARBON_TRY(progress(fmt::format("Listing {}: {} tables and views so far", dotted(path), found.items.size())));
  const Result<json::Value> listing = ask("browse", {{"namespace", json::to_array(path)}});
  if (path.empty() || failed_with(listing, ErrorKind::unavailable)) CARBON_TRY(listing);
  if (!listing) {
    found.unlisted[dotted(path)] = listing.error().message;
    return {};
  }
  if (!path.empty()) found.namespaces.push_back(path);
  for (const std::string kind : {"table", "view"}) {
    for (const std::string& leaf : json::strings_in(listing->at(kind + 's')))
      found.items.push_back({kind, {path, leaf}});
  }
  for (const std::string& level : json::strings_in(listing->at("namespaces"))) {
    Levels child = path;
    child.push_back(level);
    CARBON_TRY(walk_below(ask, progress, child, found));
  }
  return {};
}

void note_overlaps(std::vector<Item>& items) {
  constexpr std::size_t max_named = 10;
  // With a final slash, all that lies in a location sorts directly after it.
  std::multimap<std::string, Item*> places;
  for (Item& item : items) {
    for (const std::string& location : item.locations) places.emplace(location + '/', &item);
  }
  const auto note = [](Item& item, const Item& other) {
    const std::string name = dotted(other.source);
    if (item.overlaps.size() < max_named && !std::ranges::contains(item.overlaps, name)) item.overlaps.push_back(name);
  };
  for (auto outer = places.begin(); outer != places.end(); ++outer) {
    for (auto inner = std::next(outer); inner != places.end() && inner->first.starts_with(outer->first); ++inner) {
      note(*outer->second, *inner->second);
      note(*inner->second, *outer->second);
    }
  }
}

}  // namespace

Ask ask_directly(Remote& upstream) {
  return [&](std::string_view question, const json::Value& request) -> Result<json::Value> {
    if (question == "browse")
      return browse(upstream, json::read_stored<Browse>(request)).transform(json::write<Contents>);
    return inspect(upstream, json::read_stored<Inspect>(request)).transform(json::write<Inspection>);
  };
}

Result<Inventory> walk(const Ask& ask, const Progress& progress) {
  Inventory found;
  CARBON_TRY(walk_below(ask, progress, {}, found));
  return found;
}

Result<Inventory> survey(const Ask& ask, const Progress& progress) {
  CARBON_ASSIGN(Inventory found, walk(ask, progress));
  std::size_t done = 0;
  for (Item& item : found.items) {
    CARBON_TRY(progress(fmt::format("Inspecting {} of {}", ++done, found.items.size())));
    const Result<json::Value> answer = ask("inspect", {{"kind", item.kind}, {"source", item.source.to_json()}});
    if (failed_with(answer, ErrorKind::unavailable)) return Failure(answer.error());
    item.problems = answer ? json::strings_in(answer->at("problems")) : std::vector{answer.error().message};
    if (!answer) continue;
    item.locations = json::strings_in(answer->at("locations"));
    item.snapshots = answer->at("snapshots").to_number<std::int64_t>();
    item.losses = json::strings_in(answer->at("losses"));
  }

  note_overlaps(found.items);
  return found;
}

std::string dotted(const catalog::TableName& name) {
  Levels levels = name.space;
  levels.push_back(name.leaf);
  return dotted(levels);
}

}  // namespace carbon::cutover
