#include "iceberg/scan/transform_value.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "iceberg/scan/calendar.h"

namespace carbon::iceberg {
namespace {

/// MurmurHash3 in its 32-bit form for x86, with the seed 0.
std::uint32_t murmur3(std::string_view bytes) {
  std::uint32_t hash = 0;
  for (std::size_t at = 0; at < bytes.size(); at += 4) {
    const std::size_t size = std::min<std::size_t>(4, bytes.size() - at);
    std::uint32_t word = 0;
    std::memcpy(&word, &bytes[at], size);
    hash ^= std::rotl(word * 0xCC9E2D51U, 15) * 0x1B873593U;
    if (size == 4) hash = (std::rotl(hash, 13) * 5) + 0xE6546B64U;
  }
  hash ^= static_cast<std::uint32_t>(bytes.size());
  hash = (hash ^ (hash >> 16U)) * 0x85EBCA6BU;
  hash = (hash ^ (hash >> 13U)) * 0xC2B2AE35U;
  return hash ^ (hash >> 16U);
}

std::uint32_t hash_of(const Type& type, const Value& value) {
  if (std::holds_alternative<std::string>(value)) return murmur3(value.bytes());
  if (type.kind == TypeKind::decimal) return murmur3(encode_value(type, value));
  const Int128 number = floor_divide(value.integer(), units_per_day(type.kind) == nanos_per_day ? 1000 : 1);
  const auto bytes = std::bit_cast<std::array<char, 8>>(static_cast<std::int64_t>(number));
  return murmur3({bytes.data(), bytes.size()});
}

Value truncate(const Type& type, const Value& value, std::int32_t width) {
  if (type.kind == TypeKind::string) return std::string(first_characters(value.bytes(), width));
  if (type.kind == TypeKind::binary) return value.bytes().substr(0, static_cast<std::size_t>(width));
  // Half the range, since a bound may hold any 128 bits.
  constexpr Int128 least = -(Int128{INT64_MAX} * INT64_MAX * 2);
  return floor_divide(std::max(value.integer(), least), width) * width;
}

Int128 count_periods(TransformKind period, const Type& type, Int128 number) {
  const std::int64_t units = std::max<std::int64_t>(units_per_day(type.kind), 1);
  if (period == TransformKind::hour) return floor_divide(number * 24, units);
  const Int128 days = floor_divide(number, units);
  if (period == TransformKind::day) return days;
  const Date date = date_of(static_cast<std::int64_t>(days));
  return period == TransformKind::year ? date.year - 1970 : ((date.year - 1970) * 12) + date.month - 1;
}

}  // namespace

Type result_type(const Transform& transform, const Type& source) {
  switch (transform.kind) {
    case TransformKind::day: return {TypeKind::date};
    case TransformKind::bucket:
    case TransformKind::year:
    case TransformKind::month:
    case TransformKind::hour: return {TypeKind::int32};
    default: return source;
  }
}

Value apply(const Transform& transform, const Type& source, const Value& value) {
  if (value.is_null()) return value;
  switch (transform.kind) {
    case TransformKind::identity: return value;
    case TransformKind::bucket: return Int128{hash_of(source, value) & 0x7FFFFFFFU} % transform.parameter;
    case TransformKind::truncate: return truncate(source, value, transform.parameter);
    case TransformKind::always_null:
    case TransformKind::unknown: return {};
    default: return count_periods(transform.kind, source, value.integer());
  }
}

bool keeps_order(const Transform& transform) {
  return transform.kind != TransformKind::bucket && transform.kind != TransformKind::always_null &&
         transform.kind != TransformKind::unknown;
}

std::string_view first_characters(std::string_view text, std::int32_t count) {
  const auto* const next = std::ranges::find_if(
      text, [&](char byte) { return (static_cast<std::uint8_t>(byte) & 0xC0U) != 0x80 && count-- == 0; });
  return {text.begin(), next};
}

}  // namespace carbon::iceberg
