#include "engine/parameters.h"

#include <arrow/array/util.h>
#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>

#include <charconv>

#include "base/text.h"
#include "engine/results/arrow_result.h"
#include "engine/results/value_text.h"

namespace carbon::engine {
namespace {

using ScalarPtr = std::shared_ptr<arrow::Scalar>;

/// Arrow would take such a number for infinity or for zero.
template <class Float>
bool is_out_of_range(std::string_view text) {
  if (text.starts_with('+')) text.remove_prefix(1);
  Float number{};
  return std::from_chars(text.data(), text.data() + text.size(), number).ec == std::errc::result_out_of_range;
}

/// Of a timestamp: whether it ends with an offset from UTC that is not zero.
bool has_offset(std::string_view text) {
  const std::size_t sign = text.find_first_of("+-", std::string_view("YYYY-MM-DD").size());
  return sign != std::string_view::npos && text.find_first_of("123456789", sign) != std::string_view::npos;
}

/// Gives null if the text is not of the type.
ScalarPtr read_decimal(std::string_view type, std::string_view text) {
  const std::vector<std::string_view> numbers = split(without_trailing(type.substr(type.find('(') + 1), ')'), ',');
  const auto precision = static_cast<std::int32_t>(parse_integer(numbers.front()).value());
  const auto scale = static_cast<std::int32_t>(parse_integer(numbers.back()).value());
  arrow::Decimal128 number;
  std::int32_t digits = 0;
  std::int32_t typed_scale = 0;
  if (!arrow::Decimal128::FromString(text, &number, &digits, &typed_scale).ok()) return nullptr;
  if (digits > arrow::Decimal128::kMaxPrecision || typed_scale > arrow::Decimal128::kMaxScale) return nullptr;
  // Rescale() does not notice every overflow.
  const std::int32_t most_digits = precision - scale + typed_scale;
  if (number != arrow::Decimal128() && typed_scale < scale && (most_digits < 1 || !number.FitsInPrecision(most_digits)))
    return nullptr;
  const arrow::Result<arrow::Decimal128> scaled = number.Rescale(typed_scale, scale);
  if (!scaled.ok() || !scaled->FitsInPrecision(precision)) return nullptr;
  return std::make_shared<arrow::Decimal128Scalar>(*scaled, arrow::decimal128(precision, scale));
}

ScalarPtr read_value(const std::string& type, std::string_view text) {
  if (type.starts_with("DECIMAL")) return read_decimal(type, text);
  if ((type == "FLOAT" && is_out_of_range<float>(text)) || (type == "DOUBLE" && is_out_of_range<double>(text)))
    return nullptr;
  if (type == "TIMESTAMP_NTZ" && has_offset(text)) return nullptr;
  static const std::map<std::string, std::shared_ptr<arrow::DataType>> types{
      {"BOOLEAN", arrow::boolean()},
      {"TINYINT", arrow::int8()},
      {"SMALLINT", arrow::int16()},
      {"INT", arrow::int32()},
      {"BIGINT", arrow::int64()},
      {"FLOAT", arrow::float32()},
      {"DOUBLE", arrow::float64()},
      {"DATE", arrow::date32()},
      {"TIMESTAMP", arrow::timestamp(arrow::TimeUnit::MICRO, "UTC")},
      {"TIMESTAMP_NTZ", arrow::timestamp(arrow::TimeUnit::MICRO)}};
  ScalarPtr value = arrow::Scalar::Parse(types.at(type), text).ValueOr(nullptr);
  // Arrow reads hex digits as bits, so 0xFF would be a TINYINT of -1.
  if (value && to_lower(text).starts_with("0x") && value->ToString().starts_with('-')) return nullptr;
  if (value || type != "TIMESTAMP") return value;
  // Without an offset it is in the session's time zone.
  value = read_value("TIMESTAMP_NTZ", text);
  if (value) value->type = types.at(type);
  return value;
}

}  // namespace

Result<ScalarPtr> read_parameter(const sql::Parameter& parameter) {
  const auto& [name, text, type] = parameter;
  if (!text) return std::make_shared<arrow::NullScalar>();
  ScalarPtr value =
      type == "STRING" || type == sql::unknown_type ? arrow::MakeScalar(*text) : read_value(type, trim(*text));
  if (!value) return bad_request("The parameter {} is not of the type {}: \"{}\"", name, type, *text);
  return value;
}

Result<std::optional<std::string>> parameter_text(const sql::Parameter& parameter) {
  if (!parameter.value) return std::nullopt;
  CARBON_ASSIGN(const ScalarPtr value, read_parameter(parameter));
  CARBON_ASSIGN(const auto column, from_arrow(arrow::MakeArrayFromScalar(*value, 1)));
  std::string text;
  append_text(text, *column, 0);
  return text;
}

}  // namespace carbon::engine
