#include "quality/rule.h"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "auth/object_name.h"
#include "base/codec.h"
#include "base/text.h"
#include "iceberg/scan/value_json.h"

namespace carbon::quality {
namespace {

using iceberg::TypeKind;
using Strings = std::vector<std::string>;

constexpr std::size_t max_columns = 32;
constexpr std::size_t max_values = 1000;
constexpr std::size_t max_text_bytes = 16 * kib;

/// The fields of a request that each kind takes.
std::vector<std::string_view> fields_of(CheckKind kind) {
  switch (kind) {
    case CheckKind::not_null:
    case CheckKind::unique: return {"columns"};
    case CheckKind::range: return {"columns", "min", "max"};
    case CheckKind::accepted_values: return {"columns", "values"};
    case CheckKind::references: return {"columns", "references"};
    case CheckKind::row_count: return {"min", "max"};
    case CheckKind::freshness: return {"max_age_seconds"};
    case CheckKind::sql: break;
  }
  return {"predicate"};
}

Result<void> check_fields(CheckKind kind, const NewCheck& request) {
  const auto all = {"columns", "min", "max", "values", "references", "max_age_seconds", "predicate"};
  const json::Object given = json::write_object(request);
  const std::vector<std::string_view> own = fields_of(kind);
  for (const std::string_view key : all) {
    const bool is_given = given.contains(key);
    const bool is_bound = key == "min" || key == "max";
    if (is_given && !std::ranges::contains(own, key))
      return bad_request("A {} check takes no {}", check_kinds[kind], key);
    if (!is_given && std::ranges::contains(own, key) && !is_bound) {
      return bad_request("A {} check needs {}", check_kinds[kind], key);
    }
  }
  if (std::ranges::contains(own, "min") && !request.min && !request.max) {
    return bad_request("A {} check needs min, max or both", check_kinds[kind]);
  }
  return {};
}

/// Whether both engines compare the type with a parameter.
bool takes_values(TypeKind kind) {
  using enum TypeKind;
  return std::ranges::contains(
      std::array{boolean, int32, int64, float32, float64, decimal, date, timestamp, timestamptz, string}, kind);
}

Result<std::vector<std::int32_t>> find_fields(const catalog::Columns& columns, const Strings& names, CheckKind kind) {
  const bool has_values = kind == CheckKind::range || kind == CheckKind::accepted_values;
  if (const std::size_t most = has_values ? 1 : max_columns; names.empty() || names.size() > most) {
    return bad_request("A {} check takes {}", check_kinds[kind],
                       most == 1 ? "one column" : fmt::format("1 to {} columns", most));
  }
  std::vector<std::int32_t> ids;
  for (const std::string& name : names) {
    CARBON_ASSIGN(const catalog::Columns::Column* column, columns.named(name));
    const iceberg::Type& type = column->field->type;
    if (column->in_collection) return bad_request("{} is inside a list or a map; use a sql check", name);
    if (has_values ? !takes_values(type.kind) : kind != CheckKind::not_null && !type.is_primitive()) {
      return bad_request("A {} check cannot take {}, which is a {}; use a sql check", check_kinds[kind], name,
                         name_of(type));
    }
    if (std::ranges::contains(ids, column->field->id)) return bad_request("The column {} is named twice", name);
    ids.push_back(column->field->id);
  }
  return ids;
}

Result<std::string> text_of(const json::Value& value) {
  if (value.is_structured() || value.is_null()) return bad_request("A check's value is a text, a number or a boolean");
  if (value.is_double()) return fmt::format("{}", value.get_double());
  return value.is_string() ? std::string(value.get_string()) : json::serialize(value);
}

Result<void> read_values(Rule& rule, const iceberg::Type& type, const NewCheck& request) {
  for (const auto& [given, bound] : {std::pair{&request.min, &rule.min}, {&request.max, &rule.max}}) {
    if (*given) {
      CARBON_ASSIGN(*bound, text_of((*given)->value));
      CARBON_TRY(value_for(type, **bound));
    }
  }
  if (rule.min && rule.max && *value_for(type, *rule.min) > *value_for(type, *rule.max)) {
    return bad_request("min is above max");
  }
  const auto& values = request.values;
  if (!values) return {};
  if (values->empty() || values->size() > max_values) return bad_request("values takes 1 to {} items", max_values);
  for (const NewCheck::Scalar& each : *values) {
    CARBON_ASSIGN(rule.values.emplace_back(), text_of(each.value));
    CARBON_TRY(value_for(type, rule.values.back()));
  }
  return {};
}

Result<void> read_parent(Rule& rule, const catalog::View& view, const NewCheck& request) {
  const NewCheck::Reference& other = request.references.value();
  const catalog::TableName name{other.space, other.table};
  CARBON_ASSIGN(const auto found, view.find_table(catalog::Kind::table, name, access::Privilege::table_read_data));
  const Strings& same = request.columns.value();
  const Strings names = other.columns.value_or(same);
  if (names.size() != same.size()) return bad_request("{} columns cannot reference {}", same.size(), names.size());
  CARBON_ASSIGN(const catalog::Columns columns, catalog::Columns::of(view.context(), *found.table));
  CARBON_ASSIGN(rule.parent_fields, find_fields(columns, names, rule.kind).transform_error([&](Error error) {
    return Error{error.kind, fmt::format("Cannot reference {}. {}", name.text(), error.message)};
  }));
  rule.parent = found.table->id;
  return {};
}

/// Whether a query starts anywhere outside quotes and comments.
bool has_subquery(std::string_view lower) {
  constexpr auto openers =
      std::to_array<std::string_view>({"from", "table", "with", "pivot", "unpivot", "describe", "show", "summarize"});
  constexpr auto skipped = std::to_array<std::pair<std::string_view, std::string_view>>(
      {{"'", "'"}, {"\"", "\""}, {"`", "`"}, {"--", "\n"}, {"/*", "*/"}});
  std::string_view previous;
  while (!lower.empty()) {
    const auto* const skip =
        std::ranges::find_if(skipped, [&](const auto& ends) { return lower.starts_with(ends.first); });
    if (skip != skipped.end()) {
      const std::size_t end = lower.find(skip->second, skip->first.size());
      if (end == std::string_view::npos) return false;
      if (skip->first.size() == 1) previous = skip->first;
      lower.remove_prefix(end + skip->second.size());
      continue;
    }
    const auto* const end = std::ranges::find_if_not(lower, [](char c) { return is_ascii_alnum(c) || c == '_'; });
    const std::string_view token =
        lower.substr(0, std::max<std::size_t>(std::string_view(lower.begin(), end).size(), 1));
    if (token == "select" || (previous == "(" && std::ranges::contains(openers, token))) return true;
    if (!trim(token).empty()) previous = token;
    lower.remove_prefix(token.size());
  }
  return false;
}

/// Binds each column whose name is somewhere in the text. One too many does no harm.
Result<void> read_predicate(Rule& rule, const catalog::Columns& columns, const NewCheck& request) {
  rule.predicate = without_trailing(trim(request.predicate.value()), ';');
  if (rule.predicate.empty() || rule.predicate.size() > max_text_bytes || rule.predicate.contains('\0')) {
    return bad_request("A predicate is SQL of 1 to {} bytes, as in amount >= 0", max_text_bytes);
  }
  const std::string lower = to_lower(rule.predicate);
  // Its verdict would go stale when the other table changes.
  if (has_subquery(lower)) {
    return bad_request(
        "A predicate is about one row, and cannot have a subquery; use a references check to compare with another "
        "table");
  }
  for (const iceberg::Field& field : columns.outline.schema.fields) {
    if (!lower.contains(to_lower(field.name)) && field.name.find_first_of("\"`") == std::string::npos) continue;
    rule.fields.push_back(field.id);
    rule.names.push_back(field.name);
  }
  return {};
}

}  // namespace

Result<iceberg::Value> value_for(const iceberg::Type& type, const std::string& text) {
  const Result<iceberg::Literal> literal = parse_literal(type, json::Value(text));
  if (!literal || literal->fit != iceberg::Literal::Fit::exact || text.size() > max_text_bytes ||
      (is_floating(type.kind) && std::isinf(literal->value.real()))) {
    return bad_request("\"{}\" is not a value of the type {}", text, name_of(type));
  }
  return literal->value;
}

Result<Rule> parse_rule(const catalog::View& view, const catalog::Columns& columns, const NewCheck& request) {
  Rule rule{.kind = request.kind, .max_age_seconds = request.max_age_seconds};
  CARBON_TRY(check_fields(rule.kind, request));
  iceberg::Type type{TypeKind::int64};
  if (request.columns) {
    CARBON_ASSIGN(rule.fields, find_fields(columns, *request.columns, rule.kind));
    type = columns.index.find(rule.fields.front())->field->type;
  }
  CARBON_TRY(read_values(rule, type, request));
  if (rule.kind == CheckKind::references) CARBON_TRY(read_parent(rule, view, request));
  if (rule.kind == CheckKind::sql) CARBON_TRY(read_predicate(rule, columns, request));
  return rule;
}

std::string rule_text(const Rule& rule) {
  json::Object stored = json::write_object(rule);
  stored["parent"] = rule.parent ? rule.parent->hex() : "";
  return json::serialize(stored);
}

Rule rule_in(std::string_view text) {
  json::Value stored = json::parse_stored(text).value();
  if (stored.at("parent") == "") stored.as_object().erase("parent");
  return json::read_stored<Rule>(stored);
}

}  // namespace carbon::quality
