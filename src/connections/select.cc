#include "connections/select.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <utility>

#include "base/text.h"

namespace carbon::connections {
namespace {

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

  /// Nothing admits every row. As no filter is ever negated, leaving a part out can only admit more.
  Sql of(const json::Value& filter) const {
    const Result<json::Fields> fields = json::Fields::of(filter, "a filter");
    if (!fields) return std::nullopt;
    const std::string op = fields->required<std::string>("op").value_or("");
    if (const json::Array* parts = fields->value_or<const json::Array*>("parts").value_or(nullptr))
      return joined(*parts, op == "and");
    const auto column =
        std::ranges::find(shape_.columns, fields->required<std::string>("column").value_or(""), &Column::name);
    if (column == shape_.columns.end() || column->type == Type::unsupported) return std::nullopt;
    if (op == "is_null" || op == "not_null")
      return origin_.quoted_name(column->name) + (op == "is_null" ? " IS NULL" : " IS NOT NULL");
    return comparison(*column, op,
                      fields->value_or<std::vector<std::string>>("values").value_or(std::vector<std::string>()));
  }

 private:
  Sql joined(const json::Array& parts, bool all) const {
    std::vector<std::string> kept;
    for (const json::Value& part : parts) {
      Sql sql = of(part);
      if (!sql && !all) return std::nullopt;
      if (sql && !std::ranges::contains(kept, *sql)) kept.push_back(*std::move(sql));
    }
    if (kept.empty()) return std::nullopt;
    return kept.size() == 1 ? kept.front() : concat("(", join(kept, all ? " AND " : " OR "), ")");
  }

  Sql comparison(const Column& column, const std::string& op, std::vector<std::string> values) const {
    const std::string& left = op == "=" || op == "in" ? column.equated : column.ordered;
    if (left.empty() || values.empty() || values.size() > (op == "in" ? max_values : 1)) return std::nullopt;
    const bool is_prefix = op == "starts_with" && column.type == Type::string;
    if (is_prefix) values.front() = pattern_for(values.front());
    for (std::string& value : values) {
      Sql sql = literal(column, value);
      if (!sql) return std::nullopt;
      value = *std::move(sql);
    }
    if (is_prefix) return concat(left, " LIKE ", values.front(), " ESCAPE '!'");
    if (op == "in") return concat(left, " IN (", join(values, ", "), ")");
    if (!std::ranges::contains(std::array{"=", "<>", "<", "<=", ">", ">="}, op)) return std::nullopt;
    return concat(left, " ", op, " ", values.front());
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
