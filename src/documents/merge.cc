#include "documents/merge.h"

#include <fmt/ranges.h>

#include "base/codec.h"
#include "base/text.h"

namespace carbon::documents {
namespace {

/// Null stands for what is absent. Gives nothing for a conflict.
std::optional<json::Value> merged_value(const json::Value& base, const json::Value& mine, const json::Value& theirs,
                                        bool is_mine_first) {
  if (mine == base) return theirs;
  return mine == theirs || theirs == base || is_mine_first ? std::optional(mine) : std::nullopt;
}

std::optional<json::Value> merged_fields(const json::Value& base, const json::Value& mine, const json::Value& theirs,
                                         Overrule overrule) {
  const bool is_mine_first = overrule == Overrule::yes;
  if (!base.is_object() || !mine.is_object() || !theirs.is_object())
    return merged_value(base, mine, theirs, is_mine_first);
  json::Object fields;
  for (const json::Value* side : {&mine, &theirs}) {
    for (const auto& field : side->get_object()) {
      const auto in = [&](const json::Value& whole) {
        const json::Value* found = whole.get_object().if_contains(field.key());
        return found != nullptr ? *found : json::Value();
      };
      const std::optional<json::Value> value =
          merged_value(in(base), in(mine), in(theirs), is_mine_first || field.key() == "place");
      if (!value) return std::nullopt;
      fields[field.key()] = *value;
    }
  }
  return json::Value(std::move(fields));
}

json::Value cell_in(const Content& content, std::string_view name) {
  const Cell* cell = content.cell_named(name);
  return cell != nullptr ? json::write(*cell) : json::Value();
}

json::Value settings_of(Content content) {
  content.cells.clear();
  return json::write(content);
}

std::vector<std::string> names_shared(const Content& content, const Content& other) {
  std::vector<std::string> names;
  for (const Cell& cell : content.cells) {
    if (other.cell_named(cell.name) != nullptr) names.push_back(to_lower(cell.name));
  }
  return names;
}

/// In the order of the side that has changed it. A cell of the other alone follows the one that it follows there.
std::vector<std::string> merged_order(const Content& base, const Content& mine, const Content& theirs) {
  const bool have_i_moved = names_shared(mine, base) != names_shared(base, mine);
  const Content& leading = have_i_moved ? mine : theirs;
  const Content& other = have_i_moved ? theirs : mine;
  std::vector<std::string> names = names_shared(leading, leading);
  auto next = names.begin();
  for (const std::string& name : names_shared(other, other)) {
    const auto known = std::ranges::find(names, name);
    next = (known != names.end() ? known : names.insert(next, name)) + 1;
  }
  return names;
}

}  // namespace

Result<Content> merged(const Content& base, const Content& mine, const Content& theirs, std::string_view their_name,
                       Overrule overrule) {
  std::vector<std::string> conflicts;
  const std::optional<json::Value> settings =
      merged_fields(settings_of(base), settings_of(mine), settings_of(theirs), overrule);
  if (!settings) conflicts.emplace_back("the document's settings");
  Content both = settings ? json::read_stored<Content>(*settings) : Content();
  for (const std::string& name : merged_order(base, mine, theirs)) {
    const auto cell = merged_fields(cell_in(base, name), cell_in(mine, name), cell_in(theirs, name), overrule);
    if (!cell) conflicts.push_back("the cell " + name);
    if (cell && !cell->is_null()) both.cells.push_back(json::read_stored<Cell>(*cell));
  }
  if (!conflicts.empty())
    return commit_failed("{} has changed {} meanwhile, so nothing was saved", their_name,
                         fmt::join(conflicts, " and "));
  if (const Result<void> fits = both.validate(); !fits)
    return commit_failed("Your changes do not fit those of {}, so nothing was saved. {}", their_name,
                         fits.error().message);
  return both;
}

}  // namespace carbon::documents
