#include "connections/select.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <map>
#include <utility>

#include "access/condition.h"
#include "base/text.h"

namespace carbon::connections {
namespace {

using access::Condition;
using access::Test;
using Sql = std::optional<std::string>;

constexpr std::size_t max_values = 1000;

bool is_digits(std::string_view text) {
  return !text.empty() && std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

bool is_decimal(std::string_view text, std::int64_t precision, std::int64_t scale) {
  if (text.starts_with('-')) text.remove_prefix(1);
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = whole.size() == text.size() ? "0" : text.substr(whole.size() + 1);
  if (!is_digits(whole) || !is_digits(fraction)) return false;
  const std::string_view leading = whole.substr(std::min(whole.find_first_not_of('0'), whole.size()));
  return std::ssize(leading) <= precision - scale && std::ssize(without_trailing(fraction, '0')) <= scale;
}

template <class Integer>
bool is_integer(std::string_view text) {
  const std::optional<std::int64_t> number = parse_integer(text);
  return number && std::in_range<Integer>(*number);
}

bool is_day_or_time(std::string_view text, bool has_time) {
  constexpr std::string_view shape = "0000-00-00 00:00:00.000000";
  const auto fits = [](char c, char place) { return place == '0' ? c >= '0' && c <= '9' : c == place; };
  if (has_time ? text.size() < 19 || text.size() == 20 : text.size() != 10) return false;
  if (!std::ranges::equal(text, shape.substr(0, text.size()), fits)) return false;
  const auto part = [&](std::size_t at, std::size_t size) {
    return static_cast<int>(parse_integer(text.substr(at, size)).value());
  };
  return part(0, 4) > 0 && (std::chrono::year(part(0, 4)) / part(5, 2) / part(8, 2)).ok();
}

bool is_finite_double(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  return error == std::errc() && end == text.end() && std::isfinite(number);
}

class Conditions {
 public:
  Conditions(const Origin& origin, const Shape& shape) : origin_(origin), shape_(shape) {}

  /// Nothing admits every row.
  Sql of(const json::Value& filter) const {
    const Condition condition = parse(filter);
    if (condition.is_constant()) return std::nullopt;
    return condition_sql(condition, [&](const Condition& leaf, bool) { return leaf_sql(leaf).value(); }).value();
  }

 private:
  /// A part that the origin cannot be trusted with becomes `always`. As no filter is ever negated, that can only admit
  /// more.
  Condition parse(const json::Value& filter) const {
    static const std::map<std::string, Test> tests{{"=", Test::eq},
                                                   {"<>", Test::ne},
                                                   {"<", Test::lt},
                                                   {"<=", Test::lt_eq},
                                                   {">", Test::gt},
                                                   {">=", Test::gt_eq},
                                                   {"in", Test::in},
                                                   {"starts_with", Test::starts_with},
                                                   {"is_null", Test::is_null},
                                                   {"not_null", Test::not_null}};
    const Result<json::Fields> fields = json::Fields::of(filter, "a filter");
    if (!fields) return {};
    const std::string op = fields->required<std::string>("op").value_or("");
    if (const json::Array* given = fields->value_or<const json::Array*>("parts").value_or(nullptr)) {
      std::vector<Condition> parts;
      for (const json::Value& each : *given) {
        if (Condition part = parse(each); !std::ranges::contains(parts, part)) parts.push_back(std::move(part));
      }
      return parts.empty() ? Condition() : Condition::join(op == "and" ? Test::all : Test::any, std::move(parts));
    }
    if (!tests.contains(op)) return {};
    Condition leaf{.test = tests.at(op), .column = fields->required<std::string>("column").value_or("")};
    const auto values = fields->value_or<std::vector<std::string>>("values").value_or(std::vector<std::string>());
    if (!std::ranges::all_of(values, is_utf8)) return {};
    for (const std::string& value : values) leaf.operands.push_back(access::Operand::literal(json::Value(value)));
    return leaf_sql(leaf) ? leaf : Condition();
  }

  Sql leaf_sql(const Condition& leaf) const {
    const auto column = std::ranges::find(shape_.columns, leaf.column, &Column::name);
    if (column == shape_.columns.end() || column->type == Type::unsupported) return std::nullopt;
    if (!leaf.has_operands())
      return origin_.quoted_name(column->name) + (leaf.test == Test::is_null ? " IS NULL" : " IS NOT NULL");
    const std::string& left = leaf.test == Test::eq || leaf.test == Test::in ? column->equated : column->ordered;
    const bool is_prefix = leaf.test == Test::starts_with;
    if (left.empty() || leaf.operands.empty() || leaf.operands.size() > (leaf.takes_list() ? max_values : 1) ||
        (is_prefix && column->type != Type::string))
      return std::nullopt;
    std::vector<std::string> values;
    for (const access::Operand& operand : leaf.operands) {
      const std::string text(operand.value().as_string());
      Sql sql = literal(*column, is_prefix ? pattern_for(text) : text);
      if (!sql) return std::nullopt;
      values.push_back(*std::move(sql));
    }
    if (is_prefix) return concat(left, " LIKE ", values.front(), " ESCAPE '!'");
    if (leaf.takes_list()) return concat(left, " IN (", join(values, ", "), ")");
    return concat(left, " ", sign_of(leaf.test), " ", values.front());
  }

  static std::string pattern_for(std::string_view prefix) {
    std::string pattern;
    for (const char c : prefix) pattern.append(c == '!' || c == '%' || c == '_' ? "!" : "").push_back(c);
    return pattern + '%';
  }

  Sql literal(const Column& column, const std::string& text) const {
    if (!is_value_of(column, text) || text.contains('\0')) return std::nullopt;
    if (column.is_uuid && Uuid::parse(text).transform(&Uuid::text) != text) return std::nullopt;
    switch (column.type) {
      case Type::boolean: return text == "1" ? "TRUE" : "FALSE";
      case Type::int16:
      case Type::int32:
      case Type::int64:
      case Type::decimal: return text;
      case Type::float64: return is_finite_double(text) ? Sql(origin_.double_literal(text)) : std::nullopt;
      case Type::date:
      case Type::timestamp:
      case Type::timestamp_ntz:
      case Type::string: return origin_.quoted_text(text);
      default: return std::nullopt;
    }
  }

  const Origin& origin_;
  const Shape& shape_;
};

}  // namespace

bool is_value_of(const Column& column, std::string_view text) {
  switch (column.type) {
    case Type::boolean: return text == "0" || text == "1";
    case Type::int16: return is_integer<std::int16_t>(text);
    case Type::int32: return is_integer<std::int32_t>(text);
    case Type::int64: return is_integer<std::int64_t>(text);
    case Type::decimal: return is_decimal(text, column.precision, column.scale);
    case Type::date: return is_day_or_time(text, false);
    case Type::timestamp:
    case Type::timestamp_ntz: return is_day_or_time(text, true);
    case Type::string: return is_utf8(text);
    default: return true;
  }
}

std::string select_sql(const Origin& origin, const Shape& shape, std::span<const Column* const> columns,
                       const json::Value& filter, const std::optional<std::string>& guard) {
  std::vector<std::string> values;
  for (const Column* column : columns) values.push_back(column->value);
  Sql condition = Conditions(origin, shape).of(filter);
  if (guard) condition = condition ? concat(*condition, " AND ", *guard) : guard;
  return concat("SELECT ", values.empty() ? "1" : join(values, ", "), " FROM ", origin.full_name(shape.table),
                condition ? " WHERE " + *condition : "");
}

}  // namespace carbon::connections
