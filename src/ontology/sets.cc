#include "ontology/sets.h"

#include <algorithm>

#include "base/text.h"
#include "sql/predicates.h"

namespace carbon::ontology {
namespace {

using access::Condition;
using access::Test;

constexpr int max_parts = 200;
constexpr std::array combinations{"union", "intersect", "subtract"};

Result<void> count_part(Draft& draft) {
  if (++draft.parts <= max_parts) return {};
  return bad_request("A query can have at most {} sets and conditions; use \"in\" for a list of values", max_parts);
}

/// It is true where the condition is false or unknown.
std::string unless(const std::string& condition) { return concat("NOT coalesce(", condition, ", false)"); }

/// The one key that says where the set's objects come from.
Result<std::string_view> form_of(const json::Value& set) {
  CARBON_ASSIGN(const json::Fields fields, json::Fields::of(set, "an object set"));
  CARBON_TRY(fields.allow_only({"type", "from", "follow", "union", "intersect", "subtract", "where"}));
  std::vector<std::string_view> forms{"type", "from", "union", "intersect", "subtract"};
  std::erase_if(forms, [&](std::string_view key) { return fields.find(key) == nullptr; });
  if (forms.size() != 1 || (fields.find("follow") != nullptr && forms.front() != "from")) {
    return bad_request(R"(An object set is {{"type": NAME}}, {{"from": SET, "follow": LINK}}, {{"union": [SETS]}}, )"
                       R"({{"intersect": [SETS]}} or {{"subtract": [SETS]}}, each with an optional "where")");
  }
  const json::Value& given = *fields.find(forms.front());
  if (std::ranges::contains(combinations, forms.front()) && (!given.is_array() || given.get_array().empty()))
    return bad_request("\"{}\" takes a list of object sets", forms.front());
  return forms.front();
}

/// Nothing for a set that only narrows the one that it is from.
Result<std::optional<Hop>> hop_in(const Lens& lens, const json::Value& set, const ObjectType& from) {
  CARBON_ASSIGN(const auto name, json::Fields::of(set, "an object set")->optional<std::string>("follow"));
  if (!name) return std::nullopt;
  return find_hop(lens, from, *name);
}

Result<std::string> members_sql(Scope& scope, const json::Value& set, Need need);

Result<std::string> followed_sql(Scope& scope, const json::Value& set, Need need) {
  const Lens& lens = scope.draft().lens;
  CARBON_ASSIGN(const ObjectType* type, type_of_set(lens, set.at("from")));
  CARBON_ASSIGN(const std::optional<Hop> hop, hop_in(lens, set, *type));
  if (!hop) return members_sql(scope, set.at("from"), need);
  Scope source(scope.draft(), *type, Scope::Repeats::are_harmless);
  CARBON_ASSIGN(const std::string condition, set_sql(source, set.at("from")));
  return scope.reached(*hop, source, condition, need);
}

Result<std::string> combined_sql(Scope& scope, std::string_view form, const json::Array& sets, Need need) {
  std::vector<std::string> parts;
  for (const json::Value& set : sets) {
    CARBON_ASSIGN(const ObjectType* type, type_of_set(scope.draft().lens, set));
    if (type != &scope.type())
      return bad_request("The sets of \"{}\" must be of one type, and these are of {} and {}", form, scope.type().name,
                         type->name);
    const bool is_taken_away = form == "subtract" && !parts.empty();
    CARBON_ASSIGN(const std::string part,
                  members_sql(scope, set, is_taken_away || form == "union" ? Need::perhaps : need));
    parts.push_back(is_taken_away ? unless(part) : part);
  }
  return concat("(", join(parts, form == "union" ? " OR " : " AND "), ")");
}

Result<Test> test_named(const std::string& op) {
  static const std::map<std::string, Test> tests{{"eq", Test::eq},
                                                 {"ne", Test::ne},
                                                 {"lt", Test::lt},
                                                 {"lte", Test::lt_eq},
                                                 {"gt", Test::gt},
                                                 {"gte", Test::gt_eq},
                                                 {"=", Test::eq},
                                                 {"!=", Test::ne},
                                                 {"<", Test::lt},
                                                 {"<=", Test::lt_eq},
                                                 {">", Test::gt},
                                                 {">=", Test::gt_eq},
                                                 {"in", Test::in},
                                                 {"not_in", Test::not_in},
                                                 {"starts_with", Test::starts_with},
                                                 {"contains", Test::contains},
                                                 {"is_null", Test::is_null},
                                                 {"not_null", Test::not_null}};
  if (const auto found = tests.find(op); found != tests.end()) return found->second;
  return bad_request("There is no op \"{}\"{}", op,
                     choices(op, {"eq", "ne", "lt", "lte", "gt", "gte", "in", "not_in", "contains", "starts_with",
                                  "is_null", "not_null"}));
}

/// Its column is the path to the property.
Result<Condition> parse_test(Scope& scope, const json::Fields& fields) {
  CARBON_ASSIGN(const std::string path, fields.required<std::string>("property"));
  CARBON_ASSIGN(const Scope::Value value, scope.value_at(path));
  CARBON_ASSIGN(const std::string op, fields.value_or<std::string>("op", "eq").transform(to_lower));
  Condition leaf{.column = path};
  CARBON_ASSIGN(leaf.test, test_named(op));
  const json::Value* given = fields.find("value");
  if ((given != nullptr) != leaf.has_operands()) {
    return bad_request(R"(The op {} on {} {}; for a missing value there are "is_null" and "not_null")", op, value.name,
                       given != nullptr ? "takes no value" : "needs a value");
  }
  if (given != nullptr && given->is_array() != leaf.takes_list())
    return bad_request(R"(A list of values goes with the ops "in" and "not_in", and a single value with the others)");
  if (given != nullptr) {
    for (const json::Value& each :
         leaf.takes_list() ? std::span(given->get_array().cbegin(), given->get_array().cend()) : std::span(given, 1))
      leaf.operands.push_back(access::Operand::literal(each));
  }
  const iceberg::TypeKind kind = value.type.kind;
  const bool is_time =
      kind == iceberg::TypeKind::date || kind == iceberg::TypeKind::time || iceberg::units_per_day(kind) != 0;
  // Iceberg would take the number 2025 for so many days or microseconds.
  if (is_time &&
      !std::ranges::all_of(leaf.operands, [](const access::Operand& each) { return each.value().is_string(); }))
    return bad_request(R"({} is a {}: give it as text, such as "2025-01-31", "2025-01-31T09:30:00Z" or "09:30:00")",
                       value.name, name_of(value.type));
  if (leaf.test == Test::contains && (kind != iceberg::TypeKind::string || !leaf.operands.at(0).value().is_string()))
    return bad_request("The op contains is for text, and {} is a {}", value.name, name_of(value.type));
  return leaf;
}

Result<Condition> parse_where(Scope& scope, const json::Value& where);

/// Constants are not folded away, so that a mistake beside one is still reported.
Result<Condition> parse_junction(Scope& scope, Test test, const json::Value& conditions) {
  if (!conditions.is_array()) return bad_request(R"("and" and "or" take a list of conditions)");
  Condition junction{test};
  for (const json::Value& each : conditions.get_array()) {
    CARBON_ASSIGN(junction.parts.emplace_back(), parse_where(scope, each));
  }
  return junction.parts.empty() ? Condition::constant(test == Test::all) : junction;
}

Result<Condition> parse_where(Scope& scope, const json::Value& where) {
  CARBON_TRY(count_part(scope.draft()));
  if (where.is_array()) return parse_junction(scope, Test::all, where);
  const json::Object* object = where.if_object();
  if (object != nullptr && object->size() == 1) {
    const auto& [key, inner] = *object->begin();
    if (key == "and" || key == "or") return parse_junction(scope, key == "and" ? Test::all : Test::any, inner);
    if (key == "not") return parse_where(scope, inner).transform(Condition::opposite);
  }
  if (object == nullptr || !object->contains("property")) {
    return bad_request(R"(A condition is {{"property": NAME, "op": "eq", "value": VALUE}}, {{"and": [CONDITIONS]}}, )"
                       R"({{"or": [CONDITIONS]}} or {{"not": CONDITION}})");
  }
  CARBON_ASSIGN(const json::Fields fields, json::Fields::of(where, "a condition"));
  CARBON_TRY(fields.allow_only({"property", "op", "value"}));
  return parse_test(scope, fields);
}

/// Unlike in a policy, a missing value passes no comparison, not even `ne`.
Result<std::string> property_test_sql(Scope& scope, const Condition& leaf) {
  CARBON_ASSIGN(const Scope::Value value, scope.value_at(leaf.column));
  sql::Composer& composer = scope.draft().sql;
  if (leaf.test == Test::contains) {
    return fmt::format("contains(lower({}), lower({}))", value.sql,
                       composer.parameter(value.type, std::string(leaf.operands[0].value().get_string())));
  }
  CARBON_ASSIGN(const std::string test, sql::test_sql(composer, {value.name, value.sql, value.type}, leaf));
  return leaf.test == Test::ne || leaf.test == Test::not_in ? concat("(", value.sql, " IS NOT NULL AND ", test, ")")
                                                            : test;
}

Result<std::string> members_sql(Scope& scope, const json::Value& set, Need need) {
  CARBON_TRY(count_part(scope.draft()));
  if (set.is_string()) return "true";
  CARBON_ASSIGN(const std::string_view form, form_of(set));
  std::string members = "true";
  if (form != "type") {
    CARBON_ASSIGN(members, form == "from" ? followed_sql(scope, set, need)
                                          : combined_sql(scope, form, set.at(form).as_array(), need));
  }
  const json::Value* where = json::Fields::of(set, "an object set")->find("where");
  if (where == nullptr) return members;
  CARBON_ASSIGN(const std::string narrowed, where_sql(scope, *where));
  return form == "type" ? narrowed : concat("(", members, " AND ", narrowed, ")");
}

}  // namespace

Result<const ObjectType*> type_of_set(const Lens& lens, const json::Value& set) {
  if (set.is_string()) return lens.find_whole_type(set.get_string());
  CARBON_ASSIGN(const std::string_view form, form_of(set));
  const json::Value& given = set.at(form);
  if (form == "type" && !given.is_string()) return bad_request("\"type\" takes a type's name");
  CARBON_ASSIGN(const ObjectType* type, type_of_set(lens, form == "type" || form == "from" ? given : given.at(0)));
  CARBON_ASSIGN(const std::optional<Hop> hop, hop_in(lens, set, *type));
  return hop ? hop->to : type;
}

Result<std::string> set_sql(Scope& scope, const json::Value& set) {
  CARBON_ASSIGN(std::string condition, members_sql(scope, set, Need::always));
  scope.end_condition();
  return condition;
}

Result<std::string> where_sql(Scope& scope, const json::Value& where) {
  CARBON_ASSIGN(const Condition condition, parse_where(scope, where));
  return condition_sql(condition, [&](const Condition& leaf, bool negated) {
    const Result<std::string> test = property_test_sql(scope, leaf);
    return negated ? test.transform(unless) : test;
  });
}

}  // namespace carbon::ontology
