#include "documents/inputs.h"

#include <algorithm>
#include <charconv>

#include "base/codec.h"
#include "base/text.h"
#include "iceberg/scan/calendar.h"

namespace carbon::documents {
namespace {

constexpr std::size_t max_input_bytes = 4 * kib;
constexpr std::size_t max_decimal_digits = 38;

std::string without_exponent(double number) {
  std::array<char, 400> digits{};  // as the largest and the smallest need
  return {digits.data(), std::to_chars(digits.begin(), digits.end(), number, std::chars_format::fixed).ptr};
}

/// A decimal of its own size, so that it is not rounded and leaves room to compute with.
Result<sql::Parameter> number_parameter(const std::string& name, std::string_view typed) {
  if (parse_integer(typed)) return sql::Parameter{name, std::string(typed), "BIGINT"};
  const std::vector<std::string_view> parts = split(typed.substr(typed.starts_with('-') ? 1 : 0), '.');
  const std::string digits = concat(parts.front(), parts.size() == 2 ? parts.back() : "");
  if (parts.size() > 2 || digits.empty() || digits.size() > max_decimal_digits ||
      !std::ranges::all_of(digits, [](char c) { return c >= '0' && c <= '9'; }))
    return bad_request(R"(The input {} takes a number such as 12 or -0.5, not "{}")", name, typed);
  return sql::Parameter{name, std::string(typed),
                        fmt::format("DECIMAL({},{})", digits.size(), digits.size() - parts.front().size())};
}

Result<std::vector<sql::Parameter>> range_parameters(const std::string& name, const json::Value& value) {
  CARBON_ASSIGN(const DateRange range,
                value.is_null() ? DateRange() : json::read<DateRange>(value, "a range of dates"));
  std::vector<sql::Parameter> ends{{name + "_from", range.from, "DATE"}, {name + "_to", range.to, "DATE"}};
  for (sql::Parameter& end : ends) {
    if (end.value.value_or("").empty()) {
      end.value.reset();
    } else if (end.value->size() != std::string_view("2030-01-31").size() ||
               !iceberg::parse_moment(*end.value + "T00:00:00Z")) {
      return bad_request(R"(The input {} takes days such as 2030-01-31, not "{}")", name, *end.value);
    }
  }
  return ends;
}

}  // namespace

Result<std::vector<sql::Parameter>> parameters_of(const Cell& input, const InputValue* given) {
  const Input& declared = input.input.value();
  const json::Value value = given != nullptr ? given->value : declared.initial.value_or(InputValue()).value;
  if (declared.type == "date_range") return range_parameters(input.name, value);
  if (value.is_structured()) return bad_request("The input {} takes one value", input.name);
  std::string text = value.is_double() ? without_exponent(value.get_double()) : json::serialize(value);
  if (value.is_string() || value.is_null()) text = value.is_null() ? "" : std::string_view(value.get_string());
  if (text.size() > max_input_bytes) return too_large("An input's value has at most {} bytes", max_input_bytes);
  const bool is_number = declared.type == "number";
  if (text.empty()) return std::vector<sql::Parameter>{{input.name, std::nullopt, is_number ? "BIGINT" : "STRING"}};
  if (!is_number) return std::vector<sql::Parameter>{{input.name, text, "STRING"}};
  CARBON_ASSIGN(const sql::Parameter number, number_parameter(input.name, trim(text)));
  return std::vector{number};
}

Result<std::vector<Bound>> bind_inputs(const Content& content, const Inputs& given) {
  std::map<const Cell*, const InputValue*> values;
  for (const auto& [name, value] : given) {
    const Cell* cell = content.cell_named(name);
    if (cell == nullptr || !cell->input) return bad_request("The document has no input {}", name);
    values[cell] = &value;
  }
  std::vector<Bound> all;
  for (const Cell& cell : content.cells) {
    if (!cell.input) continue;
    CARBON_ASSIGN(const std::vector<sql::Parameter> parameters, parameters_of(cell, values[&cell]));
    for (const sql::Parameter& parameter : parameters) all.push_back({&cell, parameter});
  }
  return all;
}

}  // namespace carbon::documents
