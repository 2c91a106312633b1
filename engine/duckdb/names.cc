#include "engine/duckdb/names.h"

#include "base/text.h"
#include "engine/duckdb/metadata_tables.h"

namespace carbon::engine::duck {
namespace {

bool is_absent(const lake::Object* object) {
  return object != nullptr && std::holds_alternative<std::monostate>(*object);
}

std::optional<std::string> ref_in(std::string_view part) {
  for (const std::string_view start : {"branch_", "tag_"}) {
    if (part.starts_with(start)) return std::string(part.substr(start.size()));
  }
  return std::nullopt;
}

}  // namespace

Failure no_table(const catalog::Match& match) {
  return not_found("The table {} does not exist{}", join(match.name, "."), match.hint);
}

const lake::Object* Names::want(const Name& name, lake::History history) {
  wanted_[name] = std::max(wanted_[name], history);
  const auto found = objects_.find(name);
  return found != objects_.end() ? &found->second : nullptr;
}

Result<catalog::Match> Names::match(const catalog::TypedName& typed, bool suggests) {
  if (const auto known = matches_.find(typed); known != matches_.end()) return known->second;
  CARBON_ASSIGN(catalog::Match found, transaction_.match({.name = typed, .suggests = suggests}));
  return matches_[typed] = std::move(found);
}

Result<Names::Found> Names::use_part_of(const Name& table, const std::string& part, lake::History history) {
  const std::optional<std::string> ref = ref_in(part);
  const lake::Object* object = want(table, ref ? history : lake::History::yes);
  if (object != nullptr && !std::holds_alternative<lake::Table>(*object)) return no_table({table});
  if (!ref) return Found{table, object, to_lower(part)};
  Name name = table;
  name.push_back(part);
  if (object == nullptr) return Found{name};
  lake::Table at_ref = std::get<lake::Table>(*object);
  if (*ref != iceberg::main_branch && !at_ref.metadata->refs.contains(*ref))
    return not_found("The table {} has no branch or tag {}", join(table, "."), *ref);
  at_ref.ref = *ref;
  return Found{name, &(objects_[name] = std::move(at_ref))};
}

Result<Names::Found> Names::use(const catalog::TypedName& typed, lake::History history, Need need) {
  if (!matches_.contains(typed)) {
    const lake::Object* exact = want(typed.path(), history);
    if (!is_absent(exact)) return Found{typed.path(), exact};
  }
  const std::string& last = typed.parts.back().text;
  const bool may_be_part = typed.parts.size() > 2 && (ref_in(last) || is_metadata_table(to_lower(last)));
  CARBON_ASSIGN(const catalog::Match whole, match(typed, !may_be_part));
  if (!whole.is_found && may_be_part) {
    CARBON_ASSIGN(const catalog::Match table, match(typed.parent(), true));
    if (!table.is_found) return no_table(table);
    if (table.is_view) return bad_request("{} is a view, which has no {}", join(table.name, "."), last);
    return use_part_of(table.name, last, history);
  }
  const lake::Object* object = want(whole.name, history);
  if (need == Need::must_exist && (!whole.is_found || is_absent(object))) return no_table(whole);
  return Found{whole.name, object};
}

Result<bool> Names::settle() {
  if (wanted_ == resolved_) return false;
  const bool is_first = resolved_.empty();
  CARBON_ASSIGN(objects_, transaction_.resolve(wanted_));
  resolved_ = wanted_;
  return !is_first || !std::ranges::all_of(std::views::values(objects_), [](const lake::Object& object) {
    return std::holds_alternative<lake::Table>(object);
  });
}

Result<Names::Found> Names::find(const catalog::TypedName& typed, lake::History history) {
  while (true) {
    CARBON_ASSIGN(Found found, use(typed, history));
    if (wanted_ == resolved_) return found;
    CARBON_TRY(settle());
  }
}

}  // namespace carbon::engine::duck
