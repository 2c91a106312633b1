#include "policies/filters.h"

#include "access/condition_text.h"
#include "access/fit.h"
#include "auth/context.h"
#include "auth/subject_name.h"
#include "base/words.h"
#include "tables/typed_names.h"

namespace carbon::policies {
namespace {

using access::Condition;
using access::Privilege;

constexpr std::size_t max_filter_bytes = 64 * kib;
constexpr std::size_t max_filter_values = 500;
constexpr std::size_t max_lookups = 10;

/// An emptied mapping table would then open the table to all.
bool negates_a_lookup(const Condition& condition, bool negated = false) {
  if (condition.lookup) return negated || condition.test != access::Test::in;
  return std::ranges::any_of(condition.parts, [&](const Condition& part) {
    return negates_a_lookup(part, negated != (condition.test == access::Test::negation));
  });
}

class FilterBinder {
 public:
  FilterBinder(const catalog::View& view, const access::Policy& policy) : view_(view), policy_(policy) {}

  Result<Condition> bind(const Condition& typed, const catalog::Columns* columns) {
    return typed.map([&](Condition leaf) -> Result<Condition> {
      if (leaf.test == access::Test::member_of) {
        // Behind NOT, a slip would open the table to all.
        CARBON_TRY(find_subject(view_, {identity::SubjectType::group, leaf.column}));
        return leaf;
      }
      values_ += std::max(leaf.operands.size(), 1UZ);
      if (values_ > max_filter_values) return bad_request("A row filter can have at most {} values", max_filter_values);
      if (!leaf.column.empty() || columns == nullptr) {
        CARBON_ASSIGN(leaf.field_id, field_named(std::exchange(leaf.column, ""), policy_, columns));
      }
      if (leaf.lookup) {
        CARBON_ASSIGN(access::Lookup lookup, bind_lookup(*leaf.lookup));
        leaf.lookup = std::make_shared<const access::Lookup>(std::move(lookup));
      }
      return leaf;
    });
  }

 private:
  Result<catalog::TablePtr> find_mapping(const access::Lookup& lookup) const {
    catalog::TableName name{{}, tenancy::table_id_text(lookup.table)};
    if (!lookup.name.empty()) {
      if (lookup.name.size() < 2)
        return bad_request("A row filter names a mapping table with its namespace, as in acl.{}", lookup.name.front());
      catalog::TypedName typed;
      for (const std::string& part : lookup.name) typed.add(part, true);
      const catalog::Match match = match_table(view_, typed);
      if (!match.is_found)
        return bad_request("There is no table {} to look readers up in{}", catalog::path_text(lookup.name), match.hint);
      name = {{match.name.begin(), match.name.end() - 1}, match.name.back()};
    }
    CARBON_ASSIGN(const catalog::View::Found found,
                  view_.find_table(std::nullopt, name, Privilege::catalog_manage_access));
    if (found.table->kind == catalog::Kind::view || found.table->is_fronted())
      return bad_request("{} is a view, or is held by the upstream catalog, so it cannot be a mapping table",
                         name.text());
    CARBON_TRY(view_.require(found.table->target(), Privilege::table_read_data));
    return found.table;
  }

  Result<access::Lookup> bind_lookup(const access::Lookup& typed) {
    if (!typed.where.looked_up().empty()) return bad_request("A row filter's SELECT cannot have another inside it");
    if (++lookups_ > max_lookups) return bad_request("A row filter can have at most {} SELECTs", max_lookups);
    CARBON_ASSIGN(const catalog::TablePtr table, find_mapping(typed));
    CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::of(view_.context(), *table));
    access::Lookup lookup{.table = table->id, .field_id = typed.field_id};
    if (!typed.column.empty()) {
      CARBON_ASSIGN(lookup.field_id, field_named(typed.column, policy_, &columns));
    }
    CARBON_ASSIGN(lookup.where, bind(typed.where, &columns));
    CARBON_TRY(check_fit(lookup.where, columns.index));
    return lookup;
  }

  const catalog::View& view_;
  const access::Policy& policy_;
  std::size_t values_ = 0;
  std::size_t lookups_ = 0;
};

}  // namespace

Result<std::int32_t> field_named(const std::string& name, const access::Policy& policy,
                                 const catalog::Columns* columns) {
  if (columns != nullptr) return columns->named(name).transform([](const auto* column) { return column->field->id; });
  if (folded(name) == folded(policy.tag)) return 0;
  return bad_request("A policy on a tag knows no column \"{}\": write the tag, {}, for each column that has it", name,
                     policy.tag);
}

Result<Condition> read_filter(const json::Value& given, const access::Policy& policy, const catalog::View& view,
                              const catalog::Columns* columns) {
  if (json::serialize(given).size() > max_filter_bytes)
    return too_large("A row filter can have at most {} bytes", max_filter_bytes);
  CARBON_ASSIGN(const Condition typed,
                given.is_string() ? access::parse_condition_text(given.get_string()) : access::parse_condition(given));
  if (negates_a_lookup(typed))
    return bad_request(
        "A row filter's SELECT says which rows may be seen, so it cannot stand after NOT: an empty mapping table would "
        "show them all");
  return FilterBinder(view, policy).bind(typed, columns);
}

Result<Condition> with_lookups_named(const catalog::View& view, const Condition& filter) {
  return filter.map([&](Condition leaf) -> Result<Condition> {
    const catalog::TablePtr table = leaf.lookup ? view.state().table(leaf.lookup->table) : nullptr;
    if (!table || table->stage != catalog::Stage::live || !view.decide(table->target()).visible) return leaf;
    CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::of(view.context(), *table));
    access::Lookup named = *leaf.lookup;
    named.name = view.name_of(*table).space;
    named.name.push_back(table->name);
    for (const catalog::Columns::Column& column : columns.index.columns())
      named.shown_names[column.field->id] = catalog::Columns::title_of(column);
    leaf.lookup = std::make_shared<const access::Lookup>(std::move(named));
    return leaf;
  });
}

}  // namespace carbon::policies
