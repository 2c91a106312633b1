#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "base/enum_names.h"

/// What engines and Carbon say to each other about a foreign table. carbon-engine shares this header, and
/// engine/spark/extension follows it.
///
/// A scan's answer is frames, each a letter and then fields. A field is its length, in four bytes with the highest
/// first, and its bytes; a null has the length -1. Binary values are raw. The others are text: 1 or 0, digits,
/// `2024-02-29`, or `2024-02-29 12:00:00.5`, which for a `timestamp` is in UTC.
///
/// A filter is `{"op": "and" | "or", "parts": [...]}` or `{"op": OP, "column": NAME, "values": [TEXT...]}`, where OP is
/// `=`, `<>`, `<`, `<=`, `>`, `>=`, `in`, `starts_with`, `is_null` or `not_null`. A scan gives at least the rows that
/// it admits, so the engine must apply it again.
namespace carbon::connections {

enum class Type : std::uint8_t {
  boolean,
  int16,
  int32,
  int64,
  float32,
  float64,
  decimal,
  date,
  timestamp,
  timestamp_ntz,
  string,
  binary,
  unsupported,  ///< an engine shows it as a string, and a scan that asks for it fails
};
inline constexpr EnumNames<Type, 13> type_names{{"boolean", "smallint", "int", "bigint", "float", "double", "decimal",
                                                 "date", "timestamp", "timestamp_ntz", "string", "binary",
                                                 "unsupported"}};

enum class Frame : char {
  row = 'R',      ///< a field for each column
  waiting = 'W',  ///< none; it lets either side notice that the other has gone
  failure = 'F',  ///< two: `unavailable` or `unprocessable`, and the message
  end = 'E',
};

inline void append_field(std::string& frames, std::optional<std::string_view> value) {
  const auto length = value ? static_cast<std::uint32_t>(value->size()) : UINT32_MAX;
  for (const unsigned shift : {24U, 16U, 8U, 0U}) frames += static_cast<char>(length >> shift);
  frames += value.value_or("");
}

}  // namespace carbon::connections
