#include "tables/typed_names.h"

#include <algorithm>

#include "base/text.h"

namespace carbon::catalog {
namespace {

constexpr std::size_t max_suggestion_bytes = 256;

/// Visible or not.
std::vector<ObjectId> namespaces_like(const State& state, const TypedName& name) {
  std::vector<ObjectId> found{ObjectId()};
  for (const TypedName::Part& level : name.parts) {
    for (const ObjectId parent : std::exchange(found, {})) {
      state.scan_spaces(parent, "", [&](const NamespacePtr& space) {
        if (level.matches(space->name)) found.push_back(space->id);
        return true;
      });
    }
  }
  return found;
}

Path whole_name(const View& view, const Table& table) {
  Path name = view.name_of(table).space;
  name.push_back(table.name);
  return name;
}

Match match_among(const std::vector<Path>& candidates, const Path& typed) {
  if (candidates.size() == 1) return {candidates.front(), true};
  if (candidates.empty()) return {typed};
  return {
      typed, false,
      fmt::format("; it could be {} or {}, so write it exactly", path_text(candidates[0]), path_text(candidates[1]))};
}

/// Of the names that are offered, those that are worth suggesting.
class Suggestions {
 public:
  Suggestions(const View& view, const Path& typed) : view_(view), typed_(typed), text_(to_lower(path_text(typed))) {}

  void offer(const Path& name, access::Target target) {
    std::string text = path_text(name);
    if (text.size() > max_suggestion_bytes) return;
    const std::string lowered = to_lower(text);
    const bool is_near = !did_you_mean(text_, std::array<std::string_view, 1>{lowered}).empty();
    if (!is_near && !equal_ignoring_case(name.back(), typed_.back())) return;
    if (view_.decide(target).visible) (is_near ? near_ : elsewhere_).emplace(lowered, std::move(text));
  }

  std::string hint() const {
    const auto& names = near_.empty() ? elsewhere_ : near_;
    if (names.empty()) return "";
    const auto nearest =
        std::ranges::min_element(names, {}, [&](const auto& name) { return edit_distance(text_, name.first); });
    return concat("; did you mean ", nearest->second, "?");
  }

 private:
  const View& view_;
  const Path& typed_;
  const std::string text_;
  std::map<std::string, std::string> near_;  ///< by their small letters
  std::map<std::string, std::string> elsewhere_;
};

void offer_namespaces(const State& state, ObjectId parent, Suggestions& suggestions) {
  state.scan_spaces(parent, "", [&](const NamespacePtr& space) {
    suggestions.offer(state.path_of(space->id), space->target());
    offer_namespaces(state, space->id, suggestions);
    return true;
  });
}

Match find_namespace_like(const View& view, const TypedName& name) {
  const NamespacePtr exact = view.space_at(name.path());
  if (exact && view.decide(exact->target()).visible) return {name.path(), true};
  std::vector<Path> candidates;
  for (const ObjectId id : namespaces_like(view.state(), name)) {
    if (view.decide(view.state().target(id)).visible) candidates.push_back(view.state().path_of(id));
  }
  Match match = match_among(candidates, name.path());
  if (!match.is_found && name.parts.size() > 1) {
    match.name = find_namespace_like(view, name.parent()).name;
    match.name.push_back(name.parts.back().text);
  }
  return match;
}

}  // namespace

bool TypedName::Part::matches(std::string_view name) const {
  return is_unquoted ? equal_ignoring_case(name, text) : name == text;
}

TypedName TypedName::exactly(const Path& path) {
  TypedName name;
  for (const std::string& part : path) name.add(part, false);
  return name;
}

Path TypedName::path() const { return std::ranges::to<Path>(std::views::transform(parts, &Part::text)); }

TypedName TypedName::levels() const {
  TypedName space;
  for (const Part& part : parts) {
    for (const std::string_view level : split(part.text, '.')) space.add(std::string(level), part.is_unquoted);
  }
  return space;
}

Result<TypedName> TypedName::in(const Path& space) const {
  if (parts.size() == 1 && space.empty())
    return bad_request("The table {0} has no namespace: write NAMESPACE.{0}, or give the statement one", parts[0].text);
  TypedName whole = parts.size() == 1 ? exactly(space) : parent().levels();
  whole.parts.push_back(parts.back());
  return whole;
}

Match match_namespace(const View& view, const TypedName& name) {
  Match match = find_namespace_like(view, name);
  if (match.is_found || !match.hint.empty()) return match;
  Suggestions suggestions(view, match.name);
  offer_namespaces(view.state(), {}, suggestions);
  match.hint = suggestions.hint();
  return match;
}

Match match_table(const View& view, const TypedName& name, Suggest suggest) {
  const TablePtr exact = view.resolve({name.parent().path(), name.parts.back().text});
  if (exact && view.decide(exact->target()).visible) return {name.path(), true, "", exact->kind == Kind::view};
  std::vector<Path> candidates;
  bool is_view = false;
  for (const ObjectId space : namespaces_like(view.state(), name.parent())) {
    view.state().scan_tables(space, "", [&](const TablePtr& table) {
      if (!name.parts.back().matches(table->name) || !view.decide(table->target()).visible) return true;
      candidates.push_back(whole_name(view, *table));
      is_view = table->kind == Kind::view;
      return true;
    });
  }
  Match match = match_among(candidates, name.path());
  match.is_view = is_view;
  if (match.is_found) return match;
  match.name = find_namespace_like(view, name.parent()).name;
  match.name.push_back(name.parts.back().text);
  if (!match.hint.empty() || suggest == Suggest::no) return match;
  Suggestions suggestions(view, match.name);
  view.state().scan_all_tables({}, [&](const TablePtr& table) {
    if (table->stage == Stage::live) suggestions.offer(whole_name(view, *table), table->target());
    return true;
  });
  match.hint = suggestions.hint();
  return match;
}

Result<Match> match(const View& view, const MatchRequest& request) {
  if (request.name.parts.size() > view.context().limits().max_namespace_depth + 2) return Match{request.name.path()};
  if (request.name.parts.size() < (request.is_namespace ? 1U : 2U)) return bad_request("The name has too few parts");
  return request.is_namespace ? match_namespace(view, request.name)
                              : match_table(view, request.name, Suggest{request.suggests});
}

}  // namespace carbon::catalog
