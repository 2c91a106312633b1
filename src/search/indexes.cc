#include "search/indexes.h"

#include <algorithm>
#include <ranges>

#include "state/loading.h"

namespace carbon::search {
namespace {

constexpr std::size_t max_entries_to_follow = 50'000;
constexpr std::size_t outlines_per_read = 500;

void add_spaces(const catalog::State& state, ObjectId parent, std::set<ObjectId>& ids) {
  state.scan_spaces(parent, "", [&](const catalog::NamespacePtr& space) {
    ids.insert(space->id);
    add_spaces(state, space->id, ids);
    return true;
  });
}

std::set<ObjectId> all_objects(const catalog::State& state) {
  std::set<ObjectId> ids;
  add_spaces(state, {}, ids);
  for (const catalog::ForeignPtr& object : state.foreign_below({})) ids.insert(object->id);
  for (const catalog::RegisteredPtr& object : state.registered_in({})) ids.insert(object->id);
  state.scan_all_tables({}, [&](const catalog::TablePtr& table) { return ids.insert(table->id).second; });
  return ids;
}

std::set<ObjectId> objects_in(const ledger::Trail& trail) {
  std::set<ObjectId> ids;
  for (const std::string_view row : trail.touched) {
    const std::string_view kind = row.substr(0, row.find(' '));
    if (kind == "namespace" || kind == "table" || kind == "labels" || kind == "foreign" ||
        (kind == "document" && !row.contains('/')))
      ids.insert(ObjectId::parse(row.substr(row.find(' ') + 1)).value());
  }
  return ids;
}

/// Of those that are namespaces, live tables or users' documents.
Result<std::vector<Document>> read_documents(database::Database& database, TenantId tenant, const catalog::State& state,
                                             const std::set<ObjectId>& ids) {
  std::vector<Document> documents;
  std::vector<catalog::TablePtr> tables;
  for (const ObjectId id : ids) {
    if (state.space(id) || is_users_document(state, id)) documents.emplace_back(state, id, nullptr);
    if (catalog::TablePtr table = state.table(id); table && table->stage == catalog::Stage::live)
      tables.push_back(std::move(table));
  }
  for (const auto some : tables | std::views::chunk(outlines_per_read)) {
    std::vector<database::Statement> selects;
    for (const catalog::TablePtr& table : some) selects.push_back(select_outline(tenant, *table));
    CARBON_ASSIGN(const auto transaction, database.begin(database::Mode::read));
    CARBON_ASSIGN(const std::vector<database::Rows> found, transaction->run_all(selects));
    for (const auto& [table, rows] : std::views::zip(some, found)) {
      CARBON_ASSIGN(const auto outline, rows.empty() ? catalog::Outline() : catalog::parse_outline(rows[0][0].text()));
      documents.emplace_back(state, table->id, &outline);
    }
  }
  return documents;
}

Result<void> add_foreign(std::vector<Document>& documents, const catalog::ForeignOutlines& read, TenantId tenant,
                         const catalog::State& state, const std::set<ObjectId>& ids) {
  std::vector<ObjectId> outside;
  std::ranges::copy_if(ids, std::back_inserter(outside), [&](ObjectId id) { return state.foreign(id) != nullptr; });
  for (const auto some : outside | std::views::chunk(outlines_per_read)) {
    CARBON_ASSIGN(const std::vector<catalog::Outline> outlines, read(tenant, some));
    for (const auto& [id, outline] : std::views::zip(some, outlines)) documents.emplace_back(state, id, &outline);
  }
  return {};
}

}  // namespace

Result<void> Indexes::catch_up(TenantId tenant, Entry& entry) {
  std::optional<ledger::Trail> trail;
  if (entry.revision) {
    CARBON_ASSIGN(const auto transaction, catalog_.database.begin(database::Mode::read));
    CARBON_ASSIGN(trail, ledger::read_trail(*transaction, tenant, *entry.revision, max_entries_to_follow));
  }
  CARBON_ASSIGN(const catalog::StatePtr state, catalog_.states.latest(tenant));
  std::set<ObjectId> ids = trail ? objects_in(*trail) : all_objects(*state);
  std::erase_if(ids, [&](ObjectId id) {
    return trail && entry.index.find(id) != nullptr && entry.index.find(id)->is_current(*state);
  });
  CARBON_ASSIGN(std::vector<Document> documents, read_documents(catalog_.database, tenant, *state, ids));
  CARBON_TRY(add_foreign(documents, foreign_, tenant, *state, ids));
  if (!trail) entry.index = {};
  for (const ObjectId id : ids) entry.index.erase(id);
  entry.index.add(std::move(documents));
  // Whichever is earlier, since the next call then goes over the rest again.
  entry.revision = trail && trail->end.seq < state->revision.seq ? trail->end : state->revision;
  return {};
}

Result<std::vector<Index::Hit>> Indexes::search(TenantId tenant, ledger::Revision revision, const Index::Query& query) {
  std::shared_ptr<Entry> entry;
  {
    const std::scoped_lock lock(mutex_);
    std::shared_ptr<Entry>& known = entries_[tenant];
    if (!known) known = std::make_shared<Entry>();
    known->used = this_instant();
    entry = known;
  }
  {
    const std::shared_lock lock(entry->mutex);
    if (entry->revision == revision) return entry->index.search(query);
  }
  const std::scoped_lock lock(entry->mutex);
  if (entry->revision != revision) CARBON_TRY(catch_up(tenant, *entry));
  return entry->index.search(query);
}

void Indexes::forget_idle() {
  std::vector<std::shared_ptr<Entry>> ending;  // before the lock, since freeing takes time
  const std::scoped_lock lock(mutex_);
  std::erase_if(entries_, [&](const auto& each) {
    const bool is_idle = each.second->used < this_instant() - std::chrono::hours(1);
    if (is_idle) ending.push_back(each.second);
    return is_idle;
  });
}

}  // namespace carbon::search
