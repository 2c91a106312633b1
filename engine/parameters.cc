#include "engine/parameters.h"

#include <arrow/scalar.h>
#include <arrow/type.h>
#include <arrow/util/decimal.h>

#include "base/text.h"

namespace carbon::engine {
namespace {

using ScalarPtr = std::shared_ptr<arrow::Scalar>;

/// These two give null if the text is not of the type.
ScalarPtr read_decimal(std::string_view type, std::string_view text) {
  const std::vector<std::string_view> numbers = split(without_trailing(type.substr(type.find('(') + 1), ')'), ',');
  const auto precision = static_cast<std::int32_t>(parse_integer(numbers.front()).value());
  const auto scale = static_cast<std::int32_t>(parse_integer(numbers.back()).value());
  arrow::Decimal128 number;
  std::int32_t digits = 0;
  std::int32_t typed_scale = 0;
  if (!arrow::Decimal128::FromString(text, &number, &digits, &typed_scale).ok()) return nullptr;
  if (digits > arrow::Decimal128::kMaxPrecision || typed_scale > arrow::Decimal128::kMaxScale) return nullptr;
  const arrow::Result<arrow::Decimal128> scaled = number.Rescale(typed_scale, scale);
  if (!scaled.ok() || !scaled->FitsInPrecision(precision)) return nullptr;
  return std::make_shared<arrow::Decimal128Scalar>(*scaled, arrow::decimal128(precision, scale));
}

ScalarPtr read_value(const std::string& type, std::string_view text) {
  if (type.starts_with("DECIMAL")) return read_decimal(type, text);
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
  ScalarPtr value = type == "STRING" ? arrow::MakeScalar(*text) : read_value(type, trim(*text));
  if (!value) return bad_request("The parameter {} is not of the type {}: \"{}\"", name, type, *text);
  return value;
}

}  // namespace carbon::engine
