#include "pipelines/materialized.h"

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/text.h"
#include "database/columns.h"

namespace carbon::pipelines {
namespace {

constexpr std::int64_t longest_pause_ms = 600'000;
constexpr std::string_view rejects_suffix = "_rejects";

/// It goes by the source's name, so that it outlasts a table that is dropped and made again.
struct Link {
  ObjectId id = ObjectId::random();
  ObjectId source;
  std::string reader;
};

const catalog::ObjectKind<MaterializedView>& views() {
  using View = MaterializedView;
  static const catalog::ObjectKind<View> kind({.name = "materialized-view",
                                               .mapping = {"materialized_views",
                                                           1,
                                                           {{"id", &View::id},
                                                            {"table_id", &View::table},
                                                            {"name", &View::name},
                                                            database::in_json("definition", &View::definition),
                                                            database::in_json("settings", &View::settings),
                                                            database::in_json("position", &View::position),
                                                            {"version", &View::version},
                                                            database::in_json("status", &View::status),
                                                            database::derived("due_ms", &View::due_ms),
                                                            database::derived("late_ms", &View::late_ms)}},
                                               .parent = &View::table,
                                               .item_name = &View::name,
                                               .is_governed = false});
  return kind;
}

const catalog::ObjectKind<Link>& links() {
  static const catalog::ObjectKind<Link> kind(
      {.name = "view-source",
       .mapping = {"view_sources", 1, {{"id", &Link::id}, {"source_key", &Link::source}, {"reader", &Link::reader}}},
       .parent = &Link::source,
       .item_name = &Link::reader,
       .is_governed = false});
  return kind;
}

ObjectId key_of(const catalog::Path& name) {
  return ObjectId::parse(to_hex(crypto::sha256(to_lower(join(name, "\x1F"))).substr(0, 16))).value();
}

std::set<ObjectId> keys_of(std::span<const Read> reads) {
  std::set<ObjectId> keys;
  for (const Read& read : reads) keys.insert(key_of(read.name));
  return keys;
}

}  // namespace

bool MaterializedView::has_other_standing(const catalog::State& state) const {
  return std::ranges::any_of(position.reads, [](const Read& read) { return !read.protection.empty(); }) &&
         position.standing != settings.principal.standing_in(state);
}

std::optional<std::int64_t> MaterializedView::due_ms() const {
  if (!settings.lag_seconds || settings.is_paused || status.is_asleep || !behind_ms()) return std::nullopt;
  const std::int64_t pause_ms =
      status.failures > 0 ? std::min(500L << std::min(status.failures, 20L), longest_pause_ms) : 0;
  // Half of the lag is for gathering commits, and half for the refresh.
  return std::max(*behind_ms(), status.tried_ms + std::max(*settings.lag_seconds * 500, pause_ms));
}

std::optional<std::int64_t> MaterializedView::late_ms() const {
  if (!settings.lag_seconds || settings.is_paused || status.is_late || !behind_ms()) return std::nullopt;
  return *behind_ms() + (*settings.lag_seconds * 1000);
}

catalog::Path rejects_of(catalog::Path view) {
  view.back() += rejects_suffix;
  return view;
}

void add_view_kinds(catalog::Registry& registry) {
  views().add_to(registry);
  links().add_to(registry);
}

ViewPtr stored_view(const catalog::State& state, ObjectId table) { return views().named(state, table, ""); }

ViewPtr view_of(const catalog::State& state, ObjectId table) {
  const catalog::TablePtr found = state.table(table);
  return found && found->stage == catalog::Stage::live ? stored_view(state, table) : nullptr;
}

ViewPtr view_behind(const catalog::State& state, const catalog::TablePtr& table) {
  if (!table || !table->is_materialized) return nullptr;
  if (stored_view(state, table->id)) return view_of(state, table->id);
  if (!table->name.ends_with(rejects_suffix)) return nullptr;
  const catalog::TablePtr sibling =
      state.table_named(table->parent, table->name.substr(0, table->name.size() - rejects_suffix.size()));
  ViewPtr view = sibling ? view_of(state, sibling->id) : nullptr;
  return view && view->position.sets_aside ? view : nullptr;
}

std::vector<ViewPtr> views_read(const catalog::State& state, std::span<const Read> reads) {
  std::vector<ViewPtr> found;
  for (const Read& read : reads) {
    if (read.kind == Read::Kind::foreign || read.kind == Read::Kind::mapping) continue;
    if (ViewPtr view = view_behind(state, table_at(state, read.name))) found.push_back(std::move(view));
  }
  return found;
}

std::set<ObjectId> views_below(const catalog::State& state, std::span<const Read> reads) {
  std::set<ObjectId> below;
  for (std::vector<ViewPtr> left = views_read(state, reads); !left.empty();) {
    const ViewPtr view = left.back();
    left.pop_back();
    if (below.insert(view->table).second) left.append_range(views_read(state, view->position.reads));
  }
  return below;
}

std::vector<ObjectId> readers_of(const catalog::State& state, const catalog::Path& name) {
  const auto reader_of = [](const auto& each) { return ObjectId::parse(each->reader).value(); };
  return {std::from_range, std::views::transform(links().all_in(state, key_of(name)), reader_of)};
}

std::vector<ObjectId> readers_of(const catalog::State& state, const MaterializedView& view) {
  const catalog::Path name = name_in(state, *state.table(view.table));
  std::vector<ObjectId> readers = readers_of(state, name);
  readers.append_range(readers_of(state, rejects_of(name)));
  return readers;
}

void store(catalog::Draft& draft, const MaterializedView& view) { views().put(draft, view); }

void link(catalog::Draft& draft, ObjectId table, std::span<const Read> before, std::span<const Read> now) {
  const std::set<ObjectId> wanted = keys_of(now);
  for (const ObjectId key : keys_of(before)) {
    const auto old = links().named(draft.state(), key, table.hex());
    if (old && !wanted.contains(key)) links().erase(draft, *old);
  }
  for (const ObjectId key : wanted) {
    if (!links().named(draft.state(), key, table.hex())) links().put(draft, {.source = key, .reader = table.hex()});
  }
}

}  // namespace carbon::pipelines
