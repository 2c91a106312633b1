#include <boost/algorithm/string/replace.hpp>

#include <algorithm>
#include <array>
#include <map>

#include "access/condition_text.h"
#include "base/text.h"
#include "tenancy/coordinates.h"

namespace carbon::access {
namespace {

std::string in_quotes(std::string_view text, const std::string& quote) {
  return concat(quote, boost::algorithm::replace_all_copy(std::string(text), quote, quote + quote), quote);
}

std::string operand_text(const Operand& operand) {
  if (operand.source == Operand::Source::attribute) return concat("attribute(", in_quotes(operand.text, "'"), ")");
  if (operand.source == Operand::Source::name) return "current_user()";
  if (operand.source == Operand::Source::groups) return "current_groups()";
  const json::Value value = operand.value();
  return value.is_string() ? in_quotes(value.get_string(), "'") : operand.text;
}

std::string name_text(const std::string& name) {
  constexpr std::array keywords{"not", "null", "true", "false", "current_user", "current_groups", "distinct"};
  const auto is_plain = [&](std::string_view part) {
    return !part.empty() && part[0] > '9' && !std::ranges::contains(keywords, to_lower(part)) &&
           std::ranges::all_of(part, [](char c) { return is_ascii_alnum(c) || c == '_'; });
  };
  return std::ranges::all_of(split(name, '.'), is_plain) ? name : in_quotes(name, "\"");
}

std::string column_text(std::int32_t field_id, const NameOfField& name_of) {
  return name_text(name_of(field_id).value_or(fmt::format("field {}", field_id)));
}

std::string lookup_text(const Lookup& lookup) {
  const NameOfField name_of = names_from(lookup.shown_names);
  std::vector<std::string> table;
  table.reserve(lookup.name.size());
  for (const std::string& part : lookup.name)
    table.push_back(part.contains('.') ? in_quotes(part, "\"") : name_text(part));
  return concat("SELECT ", column_text(lookup.field_id, name_of), " FROM ",
                table.empty() ? tenancy::table_id_text(lookup.table) : join(table, "."),
                lookup.where.test == Test::always ? "" : " WHERE " + condition_text(lookup.where, name_of));
}

bool passes_null(Test test) { return test != Test::not_null && test_negated_by(test); }

/// With `without_null`, one that passes_null() is written in SQL's usual way, which does not.
std::string leaf_text(const Condition& leaf, const NameOfField& name_of, bool without_null) {
  const std::string column = column_text(leaf.field_id, name_of);
  std::vector<std::string> texts(leaf.operands.size());
  std::ranges::transform(leaf.operands, texts.begin(), operand_text);
  const std::string values = leaf.lookup ? lookup_text(*leaf.lookup) : join(texts, ", ");
  const auto negated = [&](const std::string& text) {
    return without_null ? "NOT " + text : concat("(", text, ") IS NOT TRUE");
  };
  switch (leaf.test) {
    case Test::is_null: return column + " IS NULL";
    case Test::not_null: return column + " IS NOT NULL";
    case Test::is_nan: return concat("isnan(", column, ")");
    case Test::not_nan: return negated(concat("isnan(", column, ")"));
    case Test::starts_with: return concat("starts_with(", column, ", ", values, ")");
    case Test::not_starts_with: return negated(concat("starts_with(", column, ", ", values, ")"));
    case Test::in: return concat(column, " IN (", values, ")");
    case Test::not_in:
      return without_null ? concat(column, " NOT IN (", values, ")") : negated(concat(column, " IN (", values, ")"));
    case Test::ne: return concat(column, without_null ? " <> " : " IS DISTINCT FROM ", values);
    default: return concat(column, " ", sign_of(leaf.test), " ", values);
  }
}

}  // namespace

std::string_view sign_of(Test comparison) {
  static const std::map<Test, std::string_view> signs{{Test::lt, "<"},     {Test::lt_eq, "<="}, {Test::gt, ">"},
                                                      {Test::gt_eq, ">="}, {Test::eq, "="},     {Test::ne, "<>"}};
  return signs.at(comparison);
}

Result<std::string> condition_sql(const Condition& condition, const LeafSql& leaf_sql, bool negated) {
  if (condition.is_leaf()) return leaf_sql(condition, negated);
  if (condition.is_constant()) return (condition.test == Test::always) != negated ? "true" : "false";
  if (condition.test == Test::negation) return condition_sql(condition.parts.front(), leaf_sql, !negated);
  std::vector<std::string> parts;
  for (const Condition& part : condition.parts) {
    CARBON_ASSIGN(parts.emplace_back(), condition_sql(part, leaf_sql, negated));
  }
  return concat("(", join(parts, (condition.test == Test::all) != negated ? " AND " : " OR "), ")");
}

std::string condition_text(const Condition& condition, const NameOfField& name_of) {
  const Test test = condition.test;
  const std::vector<Condition>& parts = condition.parts;
  if (condition.is_constant()) return to_upper(test_names[test]);
  if (test == Test::member_of) return concat("is_member(", in_quotes(condition.column, "'"), ")");
  if (test == Test::negation && parts[0].test == Test::member_of) return "NOT " + condition_text(parts[0], name_of);
  if (test == Test::negation) return concat("(", condition_text(parts[0], name_of), ") IS NOT TRUE");
  if (condition.is_leaf()) return leaf_text(condition, name_of, false);
  std::vector<std::string> texts;
  for (std::size_t at = 0; at < parts.size(); ++at) {
    const bool guards_next = test == Test::all && parts[at].test == Test::not_null && at + 1 < parts.size() &&
                             passes_null(parts[at + 1].test) && parts[at + 1].field_id == parts[at].field_id;
    if (guards_next) ++at;
    const std::string text = guards_next ? leaf_text(parts[at], name_of, true) : condition_text(parts[at], name_of);
    texts.push_back(parts[at].test == Test::any ? concat("(", text, ")") : text);
  }
  return join(texts, test == Test::all ? " AND " : " OR ");
}

}  // namespace carbon::access
