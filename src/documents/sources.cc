#include "documents/sources.h"

#include "auth/restrictions.h"

namespace carbon::documents {

Result<std::vector<Source>> sources_of(const catalog::View& view, const sql::Statement& statement) {
  const catalog::State& state = view.state();
  std::vector<Source> sources;
  for (const ObjectId id : std::views::keys(statement.readings)) {
    if (!state.has_object(id) || !view.decide(state.target(id)).visible) continue;
    if (const catalog::ForeignPtr foreign = state.foreign(id))
      sources.push_back({tenancy::table_id_text(id), {state.coordinate_of(foreign->parent), foreign->name}, true});
    const catalog::TablePtr table = state.table(id);
    if (!table || table->kind == catalog::Kind::view) continue;
    CARBON_ASSIGN(const std::optional<quality::Standing> tier, quality::standing_of(view, *table));
    sources.push_back(
        {table->id_text(), view.name_of(*table), false, catalog::facts_for(view, *table).written_ms, tier});
  }
  std::ranges::sort(sources, {}, &Source::name);
  return sources;
}

}  // namespace carbon::documents
