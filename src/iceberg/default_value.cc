#include "iceberg/default_value.h"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <utility>

#include "base/text.h"
#include "iceberg/syntax.h"

namespace carbon::iceberg {
namespace {

bool is_digits(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

bool is_hex(std::string_view text) {
  return text.size() % 2 == 0 && text.find_first_not_of("0123456789abcdefABCDEF") == std::string_view::npos;
}

/// In `shape`, 0 stands for any digit.
bool has_shape(std::string_view text, std::string_view shape) {
  return std::ranges::equal(text, shape,
                            [](char c, char wanted) { return wanted == '0' ? c >= '0' && c <= '9' : c == wanted; });
}

bool is_date(std::string_view text) {
  if (!has_shape(text, "0000-00-00")) return false;
  const auto part = [&](std::size_t start, std::size_t size) { return *parse_count(text.substr(start, size)); };
  return (std::chrono::year(part(0, 4)) / part(5, 2) / part(8, 2)).ok();
}

// Java would also read times without seconds, with surplus digits or ending in Z, but PyIceberg would not.
constexpr std::string_view longest_micros = "00:00:00.000000";
constexpr std::string_view longest_nanos = "00:00:00.000000000";

bool is_time(std::string_view text, std::string_view longest) {
  if (text.size() != 8 && text.size() < 10) return false;
  return has_shape(text, longest.substr(0, text.size())) && text.substr(0, 2) < "24" && text[3] < '6' && text[6] < '6';
}

bool is_timestamp(std::string_view text, std::string_view longest) {
  return text.size() > 11 && is_date(text.substr(0, 10)) && text[10] == 'T' && is_time(text.substr(11), longest);
}

bool is_utc_timestamp(std::string_view text, std::string_view longest) {
  return text.ends_with("+00:00") && is_timestamp(text.substr(0, text.size() - 6), longest);
}

/// 64 bits of nanoseconds reach this far from 1970.
bool fits_nanoseconds(std::string_view timestamp) {
  return timestamp >= "1677-09-21T00:12:44" && timestamp < "2262-04-11T23:47:16.854775808";
}

bool is_decimal(std::string_view text, std::int32_t scale) {
  if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
  std::int64_t exponent = 0;
  if (const std::size_t mark = text.find_first_of("eE"); mark != std::string_view::npos) {
    std::string_view digits = text.substr(mark + 1);
    const bool negative = digits.starts_with('-');
    if (negative || digits.starts_with('+')) digits.remove_prefix(1);
    const std::optional<std::int32_t> size = parse_count(digits);
    if (!size) return false;
    exponent = negative ? -*size : *size;
    text = text.substr(0, mark);
  }
  const std::string_view whole = text.substr(0, text.find('.'));
  const std::string_view fraction = text.substr(std::min(whole.size() + 1, text.size()));
  if (whole.empty() && fraction.empty()) return false;
  return is_digits(whole) && is_digits(fraction) && std::ssize(fraction) - exponent == scale;
}

bool text_fits(const Type& type, std::string_view text) {
  switch (type.kind) {
    case TypeKind::string: return true;
    case TypeKind::decimal: return is_decimal(text, type.scale);
    case TypeKind::date: return is_date(text);
    case TypeKind::time: return is_time(text, longest_micros);
    case TypeKind::timestamp: return is_timestamp(text, longest_micros);
    case TypeKind::timestamptz: return is_utc_timestamp(text, longest_micros);
    case TypeKind::timestamp_ns: return is_timestamp(text, longest_nanos) && fits_nanoseconds(text);
    case TypeKind::timestamptz_ns: return is_utc_timestamp(text, longest_nanos) && fits_nanoseconds(text);
    case TypeKind::uuid: return is_uuid(text);
    case TypeKind::fixed: return is_hex(text) && std::cmp_equal(text.size() / 2, type.length);
    case TypeKind::binary: return is_hex(text);
    default: return false;
  }
}

bool fits(const Type& type, const json::Value& value) {
  switch (type.kind) {
    case TypeKind::boolean: return value.is_bool();
    case TypeKind::int32: return value.is_int64() && std::in_range<std::int32_t>(value.get_int64());
    case TypeKind::int64: return value.is_int64();
    default: return value.is_string() && text_fits(type, value.get_string());
  }
}

}  // namespace

Result<std::string> parse_default_value(const Type& type, const json::Value& value) {
  if ((type.kind == TypeKind::float32 || type.kind == TypeKind::float64) && value.is_number()) {
    // Java refuses an integer literal here, so the number is always written with a point or an exponent.
    if (const auto number = value.to_number<double>(); std::isfinite(number)) {
      return json::serialize(json::Value(number));
    }
  }
  if (fits(type, value)) return json::serialize(value);
  return bad_request("{} is not a valid default for type {}", json::serialize(value), name_of(type));
}

}  // namespace carbon::iceberg
