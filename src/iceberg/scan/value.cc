#include "iceberg/scan/value.h"

#include <cmath>
#include <cstring>

namespace carbon::iceberg {
namespace {

template <class T>
T load(std::string_view bytes) {
  T number;
  bytes.copy(reinterpret_cast<char*>(&number), sizeof(T));
  return number;
}

template <class T>
std::string bytes_of(T number) {
  return {reinterpret_cast<const char*>(&number), sizeof(T)};
}

/// In two's complement, with the highest byte first and no byte to spare.
std::string shortest_bytes(Int128 number) {
  std::string bytes;
  for (bool more = true; more; number = floor_divide(number, 256)) {
    bytes.insert(bytes.begin(), static_cast<char>(number));
    more = number < -128 || number > 127;
  }
  return bytes;
}

std::optional<Value> decode_decimal(std::string_view bytes) {
  if (bytes.empty() || bytes.size() > sizeof(Int128)) return std::nullopt;
  Int128 digits = static_cast<std::uint8_t>(bytes.front()) >= 0x80 ? -1 : 0;
  for (const char byte : bytes) digits = (digits * 256) + static_cast<std::uint8_t>(byte);
  return digits;
}

}  // namespace

bool Value::is_nan() const { return std::holds_alternative<double>(*this) && std::isnan(real()); }

std::strong_ordering operator<=>(const Value& a, const Value& b) {
  if (a.index() != b.index() || a.is_null()) return a.index() <=> b.index();
  if (std::holds_alternative<Int128>(a)) return a.integer() <=> b.integer();
  if (std::holds_alternative<std::string>(a)) return a.bytes() <=> b.bytes();
  if (a.is_nan() || b.is_nan()) return a.is_nan() <=> b.is_nan();
  return std::strong_order(a.real(), b.real());
}

bool is_floating(TypeKind kind) { return kind == TypeKind::float32 || kind == TypeKind::float64; }

std::int64_t units_per_day(TypeKind kind) {
  constexpr std::int64_t micros = 86'400'000'000;
  if (kind == TypeKind::timestamp || kind == TypeKind::timestamptz) return micros;
  return kind == TypeKind::timestamp_ns || kind == TypeKind::timestamptz_ns ? micros * 1000 : 0;
}

Int128 floor_divide(Int128 number, Int128 divisor) { return (number / divisor) - (number % divisor < 0 ? 1 : 0); }

std::optional<Value> decode_value(const Type& type, std::string_view bytes) {
  switch (type.kind) {
    case TypeKind::boolean:
      if (bytes.size() == 1) return Int128{bytes.front() != 0 ? 1 : 0};
      break;
    case TypeKind::int32:
    case TypeKind::int64:
    case TypeKind::date:
    case TypeKind::time:
    case TypeKind::timestamp:
    case TypeKind::timestamptz:
    case TypeKind::timestamp_ns:
    case TypeKind::timestamptz_ns: {
      if (bytes.size() == 8) return Int128{load<std::int64_t>(bytes)};
      // A timestamp of four bytes was a date.
      const std::int64_t scale = units_per_day(type.kind);
      if (bytes.size() == 4) return Int128{load<std::int32_t>(bytes)} * (scale != 0 ? scale : 1);
      break;
    }
    case TypeKind::float32:
    case TypeKind::float64:
      if (bytes.size() == 4) return static_cast<double>(load<float>(bytes));
      if (bytes.size() == 8) return load<double>(bytes);
      break;
    case TypeKind::decimal: return decode_decimal(bytes);
    case TypeKind::uuid:
      if (bytes.size() != 16) break;
      [[fallthrough]];
    case TypeKind::string:
    case TypeKind::fixed:
    case TypeKind::binary: return std::string(bytes);
    default: break;
  }
  return std::nullopt;
}

std::string encode_value(const Type& type, const Value& value) {
  if (std::holds_alternative<std::string>(value)) return value.bytes();
  switch (type.kind) {
    case TypeKind::boolean: return bytes_of(static_cast<std::uint8_t>(value.integer()));
    case TypeKind::int32:
    case TypeKind::date: return bytes_of(static_cast<std::int32_t>(value.integer()));
    case TypeKind::float32: return bytes_of(static_cast<float>(value.real()));
    case TypeKind::float64: return bytes_of(value.real());
    case TypeKind::decimal: return shortest_bytes(value.integer());
    default: return bytes_of(static_cast<std::int64_t>(value.integer()));
  }
}

}  // namespace carbon::iceberg
