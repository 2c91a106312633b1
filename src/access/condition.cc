#include "access/condition.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "tenancy/coordinates.h"

namespace carbon::access {
namespace {

using Source = Operand::Source;

bool is_of_type(const json::Value& value, const char* type) {
  const json::Value* found = value.is_object() ? value.get_object().if_contains("type") : nullptr;
  return found != nullptr && *found == type;
}

Result<Operand> read_operand(const json::Value& given) {
  if (given.is_null()) return bad_request("A row filter cannot compare with null; use is-null");
  if (!given.is_structured()) return Operand::literal(given);
  CARBON_ASSIGN(const json::Fields fields, json::Fields::of(given, "a value in a row filter"));
  if (is_of_type(given, "literal")) {
    CARBON_ASSIGN(const json::Value* inner, fields.required<const json::Value*>("value"));
    return read_operand(*inner);
  }
  CARBON_TRY(fields.allow_only({"caller", "attribute"}));
  CARBON_ASSIGN(const auto key, fields.optional<std::string>("attribute"));
  if (key) return Operand{Source::attribute, *key};
  CARBON_ASSIGN(const std::string part, fields.required<std::string>("caller"));
  if (part == "name" || part == "groups") return Operand{part == "name" ? Source::name : Source::groups};
  return bad_request("A row filter can use the caller's name or groups, not \"{}\"", part);
}

Result<void> read_term(auto& leaf, const json::Value& term) {
  if (term.is_string()) {
    leaf.column = term.get_string();
    if (leaf.column.empty()) return bad_request("A row filter names a column without a name");
    return {};
  }
  if (!is_of_type(term, "reference"))
    return bad_request("A row filter tests a column as it is, with no transform, and names it on the left");
  CARBON_ASSIGN(const json::Fields fields, json::Fields::of(term, "a row filter's term"));
  if (fields.find("id") != nullptr) {
    CARBON_ASSIGN(leaf.field_id, fields.required<std::int32_t>("id"));
    return {};
  }
  CARBON_ASSIGN(const auto* name, fields.required<const json::Value*>(fields.find("name") ? "name" : "term"));
  return read_term(leaf, *name);
}

Result<Lookup> read_lookup(const json::Value& select) {
  CARBON_ASSIGN(const json::Fields fields, json::Fields::of(select, "a row filter's select"));
  CARBON_TRY(fields.allow_only({"table", "column", "where"}));
  Lookup lookup;
  if (const Result<std::string> text = fields.required<std::string>("table")) {
    lookup.table = tenancy::parse_table_id(*text).value_or({});
    if (lookup.table.is_nil()) lookup.name = split(*text, '.') | std::ranges::to<std::vector<std::string>>();
  } else {
    CARBON_ASSIGN(lookup.name, fields.required<std::vector<std::string>>("table"));
  }
  CARBON_ASSIGN(const json::Value* column, fields.required<const json::Value*>("column"));
  CARBON_TRY(read_term(lookup, *column));
  if (const json::Value* where = fields.find("where")) {
    CARBON_ASSIGN(lookup.where, parse_condition(*where));
  }
  return lookup;
}

Result<Condition> read_leaf(Test test, const json::Fields& fields) {
  Condition leaf{test};
  const json::Value* term = fields.find("term");
  if (term == nullptr) term = fields.find(fields.find("left") != nullptr ? "left" : "child");
  if (term == nullptr) return bad_request("A row filter of type {} needs a term", test_names[test]);
  CARBON_TRY(read_term(leaf, *term));
  if (!leaf.has_operands()) return leaf;
  if (const json::Value* select = fields.find("select")) {
    if (!leaf.takes_list()) return bad_request("A row filter's select gives a list, so it is tested with in");
    CARBON_ASSIGN(Lookup lookup, read_lookup(*select));
    leaf.lookup = std::make_shared<const Lookup>(std::move(lookup));
    return leaf;
  }
  const char* one = fields.find("right") != nullptr ? "right" : "value";
  CARBON_ASSIGN(const json::Value* given, fields.required<const json::Value*>(leaf.takes_list() ? "values" : one));
  if (is_of_type(*given, "literals") && given->get_object().contains("values")) given = &given->at("values");
  const json::Array* list = leaf.takes_list() ? given->if_array() : nullptr;
  for (const json::Value& each : list != nullptr ? std::span(list->data(), list->size()) : std::span(given, 1)) {
    CARBON_ASSIGN(leaf.operands.emplace_back(), read_operand(each));
  }
  if (!leaf.takes_list() && leaf.operands.front().source == Source::groups)
    return bad_request("The caller's groups are a list, so a row filter tests them with in or not-in");
  return leaf;
}

json::Value operand_json(const Operand& operand) {
  if (operand.source == Source::literal) return operand.value();
  if (operand.source == Source::attribute) return json::Object{{"attribute", operand.text}};
  return json::Object{{"caller", operand.source == Source::name ? "name" : "groups"}};
}

json::Value term_json(std::int32_t field_id, const NameOfField& name_of) {
  const std::optional<std::string> name = name_of ? name_of(field_id) : std::nullopt;
  return name ? json::Value(*name) : json::Object{{"type", "reference"}, {"id", field_id}};
}

json::Value lookup_json(const Lookup& lookup) {
  const NameOfField name_of = names_from(lookup.shown_names);
  return json::Object{
      {"table", lookup.name.empty() ? json::Value(tenancy::table_id_text(lookup.table)) : json::to_array(lookup.name)},
      {"column", term_json(lookup.field_id, name_of)},
      {"where", to_json(lookup.where, name_of)}};
}

/// Iceberg's `and` and `or` have two sides. Halving keeps a long list shallow.
json::Value halves_json(Test test, std::span<const Condition> parts, const NameOfField& name_of) {
  if (parts.size() == 1) return to_json(parts.front(), name_of);
  return json::Object{{"type", test_names[test]},
                      {"left", halves_json(test, parts.first(parts.size() / 2), name_of)},
                      {"right", halves_json(test, parts.subspan(parts.size() / 2), name_of)}};
}

}  // namespace

Condition Condition::join(Test test, std::vector<Condition> parts) {
  const bool neutral = test == Test::all;
  Condition joined{test};
  for (Condition& part : parts) {
    if (part.test == constant(!neutral).test) return part;
    if (part.test == test) {
      joined.parts.append_range(std::move(part.parts));
    } else if (part.test != constant(neutral).test) {
      joined.parts.push_back(std::move(part));
    }
  }
  if (joined.parts.size() > 1) return joined;
  return joined.parts.empty() ? constant(neutral) : std::move(joined.parts.front());
}

Condition Condition::opposite(Condition condition) {
  if (condition.is_constant()) return constant(condition.test == Test::never);
  if (condition.test == Test::negation) return std::move(condition.parts.front());
  return {Test::negation, {std::move(condition)}};
}

bool Condition::has_operands() const {
  using enum Test;
  return is_leaf() && !std::ranges::contains(std::array{member_of, is_null, not_null, is_nan, not_nan}, test);
}

std::optional<Test> test_negated_by(Test test) {
  switch (test) {
    case Test::not_null: return Test::is_null;
    case Test::not_nan: return Test::is_nan;
    case Test::ne: return Test::eq;
    case Test::not_in: return Test::in;
    case Test::not_starts_with: return Test::starts_with;
    default: return std::nullopt;
  }
}

Result<Condition> Condition::map(const std::function<Result<Condition>(Condition)>& change) const {
  if (is_constant()) return *this;
  if (is_leaf()) return change(*this);
  std::vector<Condition> changed;
  for (const Condition& part : parts) {
    CARBON_ASSIGN(changed.emplace_back(), part.map(change));
  }
  return test == Test::negation ? opposite(std::move(changed.front())) : join(test, std::move(changed));
}

void Condition::for_each_leaf(const std::function<void(const Condition&)>& visit) const {
  if (is_leaf()) visit(*this);
  for (const Condition& part : parts) part.for_each_leaf(visit);
}

std::set<ObjectId> Condition::looked_up() const {
  std::set<ObjectId> tables;
  for_each_leaf([&](const Condition& leaf) {
    if (leaf.lookup) tables.insert(leaf.lookup->table);
  });
  return tables;
}

NameOfField names_from(const std::map<std::int32_t, std::string>& names) {
  return [&names](std::int32_t id) { return names.contains(id) ? std::optional(names.at(id)) : std::nullopt; };
}

Result<Condition> parse_condition(const json::Value& expression) {
  if (expression.is_bool()) return Condition::constant(expression.get_bool());
  CARBON_ASSIGN(const json::Fields fields, json::Fields::of(expression, "a row filter"));
  CARBON_ASSIGN(const std::string type, fields.required<std::string>("type").transform(to_lower));
  const std::optional<Test> test = test_names.parse(type);
  if (!test)
    return bad_request("A row filter has the unknown type \"{}\"{}", type, did_you_mean(type, test_names.names));
  const auto side = [&](std::string_view key) {
    return fields.required<const json::Value*>(key).and_then([](const auto* part) { return parse_condition(*part); });
  };
  switch (*test) {
    case Test::always:
    case Test::never: return Condition{*test};
    case Test::negation: return side("child").transform(Condition::opposite);
    case Test::member_of: {
      CARBON_ASSIGN(std::string group, fields.required<std::string>("group"));
      return Condition{.test = *test, .column = std::move(group)};
    }
    case Test::all:
    case Test::any: {
      CARBON_ASSIGN(Condition left, side("left"));
      CARBON_ASSIGN(Condition right, side("right"));
      return Condition::join(*test, {std::move(left), std::move(right)});
    }
    default: return read_leaf(*test, fields);
  }
}

json::Value to_json(const Condition& condition, const NameOfField& name_of) {
  const Test test = condition.test;
  if (condition.is_constant()) return test == Test::always;
  if (condition.is_junction()) return halves_json(test, condition.parts, name_of);
  json::Object out{{"type", test_names[test]}};
  if (test == Test::negation) out["child"] = to_json(condition.parts.front(), name_of);
  if (test == Test::member_of) out["group"] = condition.column;
  if (test == Test::negation || test == Test::member_of) return out;
  out["term"] = term_json(condition.field_id, name_of);
  if (condition.lookup) {
    out["select"] = lookup_json(*condition.lookup);
    return out;
  }
  json::Array values;
  for (const Operand& operand : condition.operands) values.push_back(operand_json(operand));
  if (condition.has_operands())
    out[condition.takes_list() ? "values" : "value"] = condition.takes_list() ? values : values[0];
  return out;
}

}  // namespace carbon::access
