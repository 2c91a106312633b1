#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "iceberg/unknown_fields.h"

namespace carbon::iceberg {

enum class TypeKind : std::uint8_t {
  boolean,
  int32,
  int64,
  float32,
  float64,
  decimal,
  date,
  time,
  timestamp,
  timestamptz,
  timestamp_ns,
  timestamptz_ns,
  string,
  uuid,
  fixed,
  binary,
  unknown,
  variant,
  geometry,
  geography,
  structure,
  list,
  map,
};

struct Field;

/// A column's type. Members that do not belong to its kind are zero or empty.
struct Type {
  TypeKind kind = TypeKind::unknown;
  std::int32_t precision = 0;  ///< of a decimal
  std::int32_t scale = 0;      ///< of a decimal
  std::int32_t length = 0;     ///< of a fixed, in bytes
  std::string crs;             ///< of a geometry or geography; empty for the default
  std::string edge_algorithm;  ///< of a geography; empty for the default
  /// A struct's fields, a list's `element`, or a map's `key` and `value`. So one walk serves all three.
  std::vector<Field> fields;
  UnknownFields unknown;

  bool is_nested() const { return kind == TypeKind::structure || kind == TypeKind::list || kind == TypeKind::map; }
  /// A variant is neither nested nor primitive.
  bool is_primitive() const { return !is_nested() && kind != TypeKind::variant; }

  bool operator==(const Type&) const;
};

struct Field {
  std::int32_t id = 0;
  std::string name;
  bool required = false;
  Type type;
  std::optional<std::string> doc;
  std::optional<std::string> initial_default;  ///< as JSON text
  std::optional<std::string> write_default;    ///< as JSON text
  UnknownFields unknown;

  bool operator==(const Field&) const = default;
};

/// Reads a type that JSON writes as a string, such as `long` or `decimal(9, 2)`.
Result<Type> parse_type_name(std::string_view name);
/// The reverse. For a nested type it is just `struct`, `list` or `map`.
std::string name_of(const Type& type);

/// The first table format version that has this kind of type.
int first_format_version(TypeKind kind);

}  // namespace carbon::iceberg
