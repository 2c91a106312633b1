#include "engine/results/value_text.h"

#include <arrow/array/array_binary.h>
#include <arrow/array/array_decimal.h>
#include <arrow/array/array_dict.h>
#include <arrow/array/array_nested.h>
#include <arrow/array/array_primitive.h>
#include <arrow/util/decimal.h>

#include <charconv>
#include <chrono>
#include <cmath>

#include "base/encoding.h"
#include "base/json.h"
#include "base/text.h"

namespace carbon::engine {
namespace {

using arrow::Type;

constexpr std::int64_t day_seconds = 24LL * 3600;

template <class Array>
const Array& as(const arrow::Array& column) {
  return static_cast<const Array&>(column);
}

/// The shortest digits that read back as the same number.
template <class Array>
void append_number(std::string& out, const arrow::Array& column, std::int64_t row) {
  const auto number = as<Array>(column).Value(row);
  if constexpr (std::floating_point<decltype(number)>) {
    if (!std::isfinite(number)) {
      const std::string_view infinity = number < 0 ? "-Infinity" : "Infinity";
      out += std::isnan(number) ? "NaN" : infinity;
      return;
    }
  }
  std::array<char, 32> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number).ptr);
}

/// Never with an exponent, which Arrow's own text has for small values.
void append_decimal(std::string& out, const arrow::Array& column, std::int64_t row) {
  const auto scale = static_cast<std::size_t>(static_cast<const arrow::DecimalType&>(*column.type()).scale());
  std::string digits = arrow::Decimal128(as<arrow::Decimal128Array>(column).Value(row)).ToIntegerString();
  if (digits.starts_with('-')) {
    out += '-';
    digits.erase(0, 1);
  }
  if (digits.size() <= scale) digits.insert(0, scale + 1 - digits.size(), '0');
  if (scale > 0) digits.insert(digits.size() - scale, ".");
  out += digits;
}

/// The quotient rounded down, and the remainder.
std::pair<std::int64_t, std::int64_t> divide(std::int64_t number, std::int64_t by) {
  const auto [quotient, remainder] = std::div(number, by);
  return remainder < 0 ? std::pair(quotient - 1, remainder + by) : std::pair(quotient, remainder);
}

void append_date(std::string& out, std::int64_t days) {
  // The calendar repeats after 400 years, and std::chrono's ends with the year 32767.
  const auto [eras, rest] = divide(days, 146'097);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(rest))};
  const std::int64_t year = static_cast<int>(date.year()) + (eras * 400);
  const std::string_view plus = year > 9999 ? "+" : "";
  fmt::format_to(std::back_inserter(out), "{}{:04}-{:02}-{:02}", year < 0 ? "-" : plus, std::abs(year),
                 static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
}

std::int64_t per_second(arrow::TimeUnit::type unit) {
  return std::to_array<std::int64_t>({1, 1000, 1'000'000, 1'000'000'000}).at(unit);
}

void append_fraction(std::string& out, std::int64_t ticks, std::int64_t ticks_per_second) {
  if (ticks != 0) out.append(".").append(without_trailing(std::to_string(ticks_per_second + ticks), '0').substr(1));
}

void append_time(std::string& out, std::int64_t ticks, std::int64_t ticks_per_second) {
  const auto [seconds, fraction] = divide(ticks, ticks_per_second);
  fmt::format_to(std::back_inserter(out), "{:02}:{:02}:{:02}", seconds / 3600, seconds / 60 % 60, seconds % 60);
  append_fraction(out, fraction, ticks_per_second);
}

bool append_infinity(std::string& out, auto value) {
  if (!is_infinity(value)) return false;
  out += value < 0 ? "-infinity" : "infinity";
  return true;
}

void append_timestamp(std::string& out, const arrow::Array& column, std::int64_t row) {
  const auto& type = static_cast<const arrow::TimestampType&>(*column.type());
  const std::int64_t value = as<arrow::TimestampArray>(column).Value(row);
  if (append_infinity(out, value)) return;
  const auto [days, ticks] = divide(value, day_seconds * per_second(type.unit()));
  append_date(out, days);
  out += 'T';
  append_time(out, ticks, per_second(type.unit()));
  if (!type.timezone().empty()) out += 'Z';
}

void append_quoted_text(std::string& out, const arrow::Array& column, std::int64_t row) {
  std::string text;
  append_text(text, column, row);
  json::append_quoted(out, text);
}

/// Inside a nested value, scalars are strings too, so that no JSON parser rounds them.
void append_json(std::string& out, const arrow::Array& column, std::int64_t row) {
  if (column.IsNull(row)) {
    out += "null";
    return;
  }
  (arrow::is_nested(column.type_id()) ? append_text : append_quoted_text)(out, column, row);
}

template <class Array>
void append_list(std::string& out, const arrow::Array& column, std::int64_t row) {
  const auto& list = as<Array>(column);
  out += '[';
  for (std::int64_t item = 0; item < list.value_length(row); ++item) {
    if (item > 0) out += ',';
    append_json(out, *list.values(), list.value_offset(row) + item);
  }
  out += ']';
}

void append_map(std::string& out, const arrow::MapArray& map, std::int64_t row) {
  out += '{';
  for (std::int64_t item = 0; item < map.value_length(row); ++item) {
    if (item > 0) out += ',';
    append_quoted_text(out, *map.keys(), map.value_offset(row) + item);
    out += ':';
    append_json(out, *map.items(), map.value_offset(row) + item);
  }
  out += '}';
}

void append_struct(std::string& out, const arrow::StructArray& fields, std::int64_t row) {
  out += '{';
  for (int field = 0; field < fields.num_fields(); ++field) {
    if (field > 0) out += ',';
    const std::string& name = fields.type()->field(field)->name();
    json::append_quoted(out, name.empty() ? std::to_string(field + 1) : name);
    out += ':';
    append_json(out, *fields.field(field), row);
  }
  out += '}';
}

}  // namespace

void append_interval(std::string& out, std::int64_t months, std::int64_t days, std::int64_t ticks,
                     std::int64_t ticks_per_second) {
  out += 'P';
  if (months != 0) out += std::to_string(months) + 'M';
  if (days != 0) out += std::to_string(days) + 'D';
  if (ticks == 0 && (months != 0 || days != 0)) return;
  out.append(ticks < 0 ? "T-" : "T").append(std::to_string(std::abs(ticks / ticks_per_second)));
  append_fraction(out, std::abs(ticks % ticks_per_second), ticks_per_second);
  out += 'S';
}

void append_text(std::string& out, const arrow::Array& column, std::int64_t row) {
  switch (column.type_id()) {
    case Type::BOOL: out += as<arrow::BooleanArray>(column).Value(row) ? "true" : "false"; break;
    case Type::INT8: append_number<arrow::Int8Array>(out, column, row); break;
    case Type::INT16: append_number<arrow::Int16Array>(out, column, row); break;
    case Type::INT32: append_number<arrow::Int32Array>(out, column, row); break;
    case Type::INT64: append_number<arrow::Int64Array>(out, column, row); break;
    case Type::UINT8: append_number<arrow::UInt8Array>(out, column, row); break;
    case Type::UINT16: append_number<arrow::UInt16Array>(out, column, row); break;
    case Type::UINT32: append_number<arrow::UInt32Array>(out, column, row); break;
    case Type::UINT64: append_number<arrow::UInt64Array>(out, column, row); break;
    case Type::FLOAT: append_number<arrow::FloatArray>(out, column, row); break;
    case Type::DOUBLE: append_number<arrow::DoubleArray>(out, column, row); break;
    case Type::DECIMAL128: append_decimal(out, column, row); break;
    case Type::STRING: out += as<arrow::StringArray>(column).GetView(row); break;
    case Type::BINARY: out += to_base64(as<arrow::BinaryArray>(column).GetView(row)); break;
    case Type::DATE32:
      if (const auto days = as<arrow::Date32Array>(column).Value(row); !append_infinity(out, days))
        append_date(out, days);
      break;
    case Type::TIME64:
      append_time(out, as<arrow::Time64Array>(column).Value(row),
                  per_second(static_cast<const arrow::TimeType&>(*column.type()).unit()));
      break;
    case Type::TIMESTAMP: append_timestamp(out, column, row); break;
    case Type::DURATION: {
      const std::int64_t unit = per_second(static_cast<const arrow::DurationType&>(*column.type()).unit());
      const auto [days, ticks] = std::div(as<arrow::DurationArray>(column).Value(row), day_seconds * unit);
      append_interval(out, 0, days, ticks, unit);
      break;
    }
    case Type::INTERVAL_MONTHS: append_interval(out, as<arrow::MonthIntervalArray>(column).Value(row), 0, 0, 1); break;
    case Type::INTERVAL_MONTH_DAY_NANO: {
      const auto interval = as<arrow::MonthDayNanoIntervalArray>(column).Value(row);
      append_interval(out, interval.months, interval.days, interval.nanoseconds, per_second(arrow::TimeUnit::NANO));
      break;
    }
    case Type::DICTIONARY: {
      const auto& coded = as<arrow::DictionaryArray>(column);
      append_text(out, *coded.dictionary(), coded.GetValueIndex(row));
      break;
    }
    case Type::LIST: append_list<arrow::ListArray>(out, column, row); break;
    case Type::FIXED_SIZE_LIST: append_list<arrow::FixedSizeListArray>(out, column, row); break;
    case Type::MAP: append_map(out, as<arrow::MapArray>(column), row); break;
    case Type::STRUCT: append_struct(out, as<arrow::StructArray>(column), row); break;
    default: break;
  }
}

}  // namespace carbon::engine
