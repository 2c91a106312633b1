#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>
#include <string>
#include <vector>

#include "base/enum_names.h"
#include "base/ids.h"
#include "base/json.h"

namespace carbon::access {

enum class Test : std::uint8_t {
  always,
  never,
  all,
  any,
  negation,
  member_of,  ///< whether the reader is in a group
  is_null,
  not_null,
  is_nan,
  not_nan,
  lt,
  lt_eq,
  gt,
  gt_eq,
  eq,
  ne,
  in,
  not_in,
  starts_with,
  not_starts_with,
  contains,  ///< in any letter case. Iceberg has no name for it, so no policy can have it
};
inline constexpr EnumNames<Test, 20> test_names{
    {"true", "false", "and", "or",    "not", "member-of", "is-null", "not-null", "is-nan",      "not-nan",
     "lt",   "lt-eq", "gt",  "gt-eq", "eq",  "not-eq",    "in",      "not-in",   "starts-with", "not-starts-with"}};

struct Operand {
  enum class Source : std::uint8_t { literal, name, groups, attribute };

  Source source = Source::literal;
  std::string text;  ///< a literal as JSON, or an attribute's key

  static Operand literal(const json::Value& value) { return {Source::literal, json::serialize(value)}; }
  json::Value value() const { return json::parse_stored(text).value(); }
  auto operator<=>(const Operand&) const = default;
};

struct Lookup;

/// A row filter, with the meaning of an Iceberg expression: it is true or false, never null. A null or a NaN fails each
/// comparison, and passes each test whose name starts with `not`, but that for itself.
struct Condition {
  Test test = Test::always;
  std::vector<Condition> parts;
  std::string column;         ///< as it was typed, until it is bound; or a group
  std::int32_t field_id = 0;  ///< in a tag's policy it stays 0, for each column that has the tag
  std::vector<Operand> operands;
  std::shared_ptr<const Lookup> lookup;  ///< of an `in`, in place of operands

  /// `all` or `any`, with constants folded away.
  static Condition join(Test test, std::vector<Condition> parts);
  static Condition constant(bool holds) { return {holds ? Test::always : Test::never}; }
  static Condition opposite(Condition condition);

  bool is_constant() const { return test == Test::always || test == Test::never; }
  bool is_junction() const { return test == Test::all || test == Test::any; }
  /// It tests a column or a group.
  bool is_leaf() const { return !is_constant() && !is_junction() && test != Test::negation; }
  bool has_operands() const;
  bool takes_list() const { return test == Test::in || test == Test::not_in; }
  /// The same with `change(leaf)` in place of each test of a column or a group.
  Result<Condition> map(const std::function<Result<Condition>(Condition)>& change) const;

  /// Not those inside a lookup.
  void for_each_leaf(const std::function<void(const Condition&)>& visit) const;
  /// The mapping tables of its lookups.
  std::set<ObjectId> looked_up() const;

  bool operator==(const Condition&) const = default;
};

/// The values of one column of a mapping table, in the rows that pass a filter without lookups.
struct Lookup {
  std::vector<std::string> name;  ///< of the table, as it was typed or is to be shown
  ObjectId table;
  std::string column;  ///< as it was typed, until it is bound
  std::int32_t field_id = 0;
  Condition where;
  std::map<std::int32_t, std::string> shown_names;  ///< of the table's columns, by field id
};

/// For each leaf that passes whatever another fails, that other: `eq` for `ne`, `is_null` for `not_null`, and so on.
std::optional<Test> test_negated_by(Test test);

/// Writes a leaf, or with `negated` what holds wherever the leaf does not, nulls included.
using LeafSql = std::function<Result<std::string>(const Condition& leaf, bool negated)>;
/// The condition for a WHERE clause in any SQL. Negations are pushed down to the leaves, since SQL's NOT keeps a null.
Result<std::string> condition_sql(const Condition& condition, const LeafSql& leaf_sql, bool negated = false);
/// SQL's operator for `lt`, `lt_eq`, `gt`, `gt_eq`, `eq` or `ne`.
std::string_view sign_of(Test comparison);

/// Gives a column's name, or nothing if only its id is known.
using NameOfField = std::function<std::optional<std::string>(std::int32_t field_id)>;
/// It borrows them.
NameOfField names_from(const std::map<std::int32_t, std::string>& names);

/// An Iceberg expression in either of the specification's forms, without transforms. Fails with bad_request.
Result<Condition> parse_condition(const json::Value& expression);
/// Without `name_of` it has ids, and parse_condition() gives it back.
json::Value to_json(const Condition& condition, const NameOfField& name_of = nullptr);

}  // namespace carbon::access
