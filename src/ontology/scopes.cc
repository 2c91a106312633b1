#include "ontology/scopes.h"

#include <algorithm>
#include <ranges>

#include "auth/restrictions.h"
#include "base/text.h"
#include "ontology/claims.h"

namespace carbon::ontology {
namespace {

/// A key of this many rows is checked in about a second.
constexpr std::int64_t max_rows_checked_whole = 10'000'000;

/// As far as the caller is shown it.
bool is_large(const catalog::View& view, const Source& source) {
  const catalog::TablePtr table = view.state().table(source.id);
  return table && catalog::facts_for(view, *table).rows > max_rows_checked_whole;
}

Side middle_of(Draft& draft, const Hop& hop) {
  return draft.side_for(concat(hop.link->from, ".", hop.link->name), *hop.link->through);
}

Result<void> count_hop(Draft& draft) {
  if (++draft.hops <= draft.options.max_ontology_hops) return {};
  return bad_request("A query can follow at most {} links in all; ask in several steps",
                     draft.options.max_ontology_hops);
}

Failure no_property(const Lens& lens, const ObjectType& type, std::string_view name) {
  auto names = std::views::transform(type.properties, &Property::name) | std::ranges::to<std::vector>();
  for (const Hop& hop : lens.hops_from(type)) {
    if (hop.is_to_one()) names.push_back(hop.name + ".PROPERTY");
  }
  return bad_request("{} has no property \"{}\"{}", type.name, name, choices(name, names));
}

/// Adds `inner` to what the subquery `alias` selects. Gives the condition that those columns equal `outer`.
std::string paired(std::vector<std::string> outer, const std::vector<std::string>& inner, std::string_view alias,
                   std::vector<std::string>& selected) {
  for (auto&& [left, right] : std::views::zip(outer, inner)) {
    left += fmt::format(" = {}.k{}", alias, selected.size());
    selected.push_back(fmt::format("{} AS k{}", right, selected.size()));
  }
  return join(outer, " AND ");
}

/// For a select list of so many columns. After a DISTINCT, DuckDB reads every column of the tables that are joined on.
std::string without_repeats(std::size_t columns) {
  std::string clause = " GROUP BY 1";
  for (std::size_t place = 2; place <= columns; ++place) clause += fmt::format(", {}", place);
  return clause;
}

}  // namespace

Result<Hop> find_hop(const Lens& lens, const ObjectType& type, std::string_view name) {
  std::vector<std::string> names;
  for (Hop& hop : lens.hops_from(type)) {
    if (equal_ignoring_case(hop.name, name)) return std::move(hop);
    names.push_back(hop.name);
  }
  return bad_request("{} has no link \"{}\"{}", type.name, name, choices(name, names));
}

Scope::Scope(Draft& draft, const ObjectType& type, Repeats repeats)
    : draft_(draft),
      type_(type),
      repeats_(repeats),
      own_(draft.side_for(type.name, type.table)),
      hops_before_(draft.hops) {}

Result<std::string> Scope::from(const std::string& condition, KeyCheck check) {
  std::string unchecked = draft_.table_sql(own_) + joins_;
  const std::optional<Claim> claim = key_claim(draft_.lens, type_);
  if (!claim || check == KeyCheck::none) return unchecked;
  const bool can_narrow = check == KeyCheck::of_set && (condition != "true" || !is_condition_local_);
  if (can_narrow && is_large(draft_.lens.view(), type_.table)) {
    CARBON_TRY(check_claim_among(draft_, own_, *claim, {unchecked, condition}));
    return unchecked;
  }
  CARBON_ASSIGN(const std::string table, checked_table(draft_, own_, std::span(&*claim, 1),
                                                       can_narrow && is_condition_local_ ? condition : "true"));
  return table + joins_;
}

Result<void> Scope::check_cardinality(const Hop& hop) const {
  const std::optional<Claim> claim = cardinality_claim(hop);
  if (!claim) return {};
  return check_claim(draft_, hop.link->through ? middle_of(draft_, hop) : draft_.side_for(hop.to->name, hop.to->table),
                     *claim);
}

Result<void> Scope::check_way_back(const Hop& hop) const {
  CARBON_ASSIGN(const Hop back, find_hop(draft_.lens, *hop.to, hop.reverse));
  return check_cardinality(back);
}

Result<std::string> Scope::equal(const Side& one, std::span<const Column> its, const Side& other,
                                 std::span<const Column> theirs) const {
  CARBON_ASSIGN(std::vector<std::string> left, draft_.columns_sql(one, its));
  CARBON_ASSIGN(const std::vector<std::string> right, draft_.columns_sql(other, theirs));
  for (auto&& [text, second] : std::views::zip(left, right)) text += " = " + second;
  return carbon::join(left, " AND ");
}

/// Engines disagree on a row with a null in it, so a key of several columns is asked for with EXISTS.
Result<std::string> Scope::among(const Side& outer, std::span<const Column> its, const Keys& keys) const {
  if (its.size() > 1) {
    CARBON_ASSIGN(const std::string same, equal(outer, its, keys.side, keys.columns));
    return fmt::format("EXISTS (SELECT 1 FROM {} WHERE {} AND {})", keys.from, keys.condition, same);
  }
  CARBON_ASSIGN(const std::vector<std::string> left, draft_.columns_sql(outer, its));
  CARBON_ASSIGN(const std::vector<std::string> right, draft_.columns_sql(keys.side, keys.columns));
  return fmt::format("{} IN (SELECT {} FROM {} WHERE {})", left.front(), right.front(), keys.from, keys.condition);
}

Result<std::string> Scope::join_to(const Side& outer, std::span<const Column> its, const Keys& keys,
                                   bool distinct) const {
  CARBON_ASSIGN(std::vector<std::string> left, draft_.columns_sql(outer, its));
  CARBON_ASSIGN(const std::vector<std::string> right, draft_.columns_sql(keys.side, keys.columns));
  const std::string alias = draft_.new_alias();
  std::vector<std::string> selected;
  const std::string on = paired(std::move(left), right, alias, selected);
  return fmt::format(" JOIN (SELECT {} FROM {} WHERE {}{}) AS {} ON {}", carbon::join(selected, ", "), keys.from,
                     keys.condition, distinct ? without_repeats(selected.size()) : "", alias, on);
}

Result<std::string> Scope::reached(const Hop& hop, Scope& source, const std::string& condition, Need need) {
  CARBON_TRY(count_hop(draft_));
  CARBON_TRY(check_cardinality(hop));
  CARBON_TRY(check_way_back(hop));
  // Where the hop starts from the source's key, a repeated one gives objects the links of others.
  const bool starts_at_key =
      hop.link->through || !hop.is_to_one() || (hop.is_reverse && hop.cardinality == Cardinality::one_to_one);
  CARBON_ASSIGN(std::string from, source.from(condition, starts_at_key ? KeyCheck::of_all : KeyCheck::of_set));
  const bool prefers_joins = draft_.sql.dialect().prefers_joins;
  Keys keys{source.own_, hop.near, std::move(from), condition};
  if (hop.link->through) {
    const Side middle = middle_of(draft_, hop);
    if (prefers_joins) {
      CARBON_ASSIGN(const std::string joined, join_to(middle, hop.through_near, keys, true));
      keys = {middle, hop.through_far, draft_.table_sql(middle) + joined, "true"};
    } else {
      CARBON_ASSIGN(const std::string linked, among(middle, hop.through_near, keys));
      keys = {middle, hop.through_far, draft_.table_sql(middle), linked};
    }
  }
  if (!prefers_joins || need == Need::perhaps) return among(own_, hop.far, keys);
  const bool is_from_key = !hop.link->through && hop.cardinality == Cardinality::one_to_many;
  CARBON_ASSIGN(const std::string joined, join_to(own_, hop.far, keys, repeats_ == Repeats::count || !is_from_key));
  joins_ += joined;
  return "true";
}

Result<Scope::Joined> Scope::join(const Side& near, const Hop& hop) {
  CARBON_TRY(count_hop(draft_));
  CARBON_TRY(check_way_back(hop));
  const Side far = draft_.side_for(hop.to->name, hop.to->table);
  std::vector<Claim> on_far_table;
  std::vector<Claim> on_link_table;
  if (auto claim = key_claim(draft_.lens, *hop.to)) on_far_table.push_back(*std::move(claim));
  if (auto claim = cardinality_claim(hop))
    (hop.link->through ? on_link_table : on_far_table).push_back(*std::move(claim));
  CARBON_ASSIGN(const std::string far_table, checked_table(draft_, far, on_far_table));
  // The columns that it is joined by are unique by those claims, never masked, and null only where there is no object.
  CARBON_ASSIGN(const std::vector<std::string> identity, draft_.columns_sql(far, hop.far));
  if (!hop.link->through) {
    CARBON_ASSIGN(const std::string same, equal(near, hop.near, far, hop.far));
    joins_ += concat(" LEFT JOIN ", far_table, " ON ", same);
    return Joined{far, identity};
  }
  // Joined first, so that a row of the link table whose far end is hidden adds nothing.
  const Side middle = middle_of(draft_, hop);
  CARBON_ASSIGN(std::vector<std::string> first, draft_.columns_sql(near, hop.near));
  CARBON_ASSIGN(const std::string link_table, checked_table(draft_, middle, on_link_table));
  CARBON_ASSIGN(const std::vector<std::string> to_near, draft_.columns_sql(middle, hop.through_near));
  CARBON_ASSIGN(const std::vector<std::string> to_far, draft_.columns_sql(middle, hop.through_far));
  const std::string alias = draft_.new_alias();
  std::vector<std::string> pair;
  const std::string on_near = paired(std::move(first), to_near, alias, pair);
  const std::string on_far = paired(identity, to_far, alias, pair);
  joins_ += fmt::format(" LEFT JOIN ((SELECT {} FROM {}{}) AS {} JOIN {} ON {}) ON {}", carbon::join(pair, ", "),
                        link_table, without_repeats(pair.size()), alias, far_table, on_far, on_near);
  return Joined{far, identity};
}

Result<Scope::Value> Scope::value_at(std::string_view path) {
  const Lens& lens = draft_.lens;
  const std::vector<std::string_view> steps = split(path, '.');
  const ObjectType* type = &type_;
  Joined end{own_};
  std::string so_far;
  for (const std::string_view step : std::span(steps).first(steps.size() - 1)) {
    CARBON_ASSIGN(const Hop hop, find_hop(lens, *type, step));
    if (!hop.is_to_one()) {
      return bad_request(
          R"(The link {0} leads from one {1} to many, so "{2}" is no single value. Start from {3}, and reach {1} by its link {4})",
          hop.name, type->name, path, hop.to->name, hop.reverse);
    }
    so_far += hop.name + '.';
    if (!joined_.contains(so_far)) {
      CARBON_ASSIGN(joined_[so_far], join(end.side, hop));
    }
    end = joined_.at(so_far);
    type = hop.to;
  }
  const Property* property = type->property(steps.back());
  if (property == nullptr) return no_property(lens, *type, steps.back());
  CARBON_ASSIGN(std::vector<std::string> text, draft_.columns_sql(end.side, std::span(&property->column, 1)));
  return Value{so_far + property->name, std::move(text.front()),
               lens.tables().find(type->table, property->column)->type, std::move(end.identity)};
}

}  // namespace carbon::ontology
