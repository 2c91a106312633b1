#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>

#include "iceberg/type.h"

namespace carbon::iceberg {

using Int128 = __int128;

/// A value of a primitive type, in a form that promoting the type leaves as it is. Booleans, dates, times and a
/// decimal's digits are integers. Strings and UUIDs are bytes.
struct Value : std::variant<std::monostate, Int128, double, std::string> {
  using variant::variant;

  bool is_null() const { return index() == 0; }
  bool is_nan() const;
  Int128 integer() const { return std::get<Int128>(*this); }
  double real() const { return std::get<double>(*this); }
  const std::string& bytes() const { return std::get<std::string>(*this); }

  /// Null comes first, -0 before 0, and NaN last.
  friend std::strong_ordering operator<=>(const Value& a, const Value& b);
  friend bool operator==(const Value& a, const Value& b) { return std::is_eq(a <=> b); }
};

bool is_floating(TypeKind kind);
/// How many of its units a day has; 0 if it is no timestamp.
std::int64_t units_per_day(TypeKind kind);
/// Rounds down. The divisor is positive.
Int128 floor_divide(Int128 number, Int128 divisor);

/// From the bytes of a bound, perhaps written before the type was promoted. Nothing if they are no such value.
std::optional<Value> decode_value(const Type& type, std::string_view bytes);
/// The reverse, for a value that is not null.
std::string encode_value(const Type& type, const Value& value);

}  // namespace carbon::iceberg
