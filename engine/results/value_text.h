#pragma once

#include <arrow/type_fwd.h>

#include <cstdint>
#include <limits>
#include <string>

namespace carbon::engine {

/// Appends the exact text of a value that is not null, as docs/sql.md gives it. Its type is one that
/// describe_columns() takes.
void append_text(std::string& out, const arrow::Array& column, std::int64_t row);

/// As ISO 8601's durations, with a sign on each part.
void append_interval(std::string& out, std::int64_t months, std::int64_t days, std::int64_t ticks,
                     std::int64_t ticks_per_second);

/// DuckDB keeps its infinite dates and timestamps as the largest number and its negative.
template <class Number>
bool is_infinity(Number value) {
  constexpr Number most = std::numeric_limits<Number>::max();
  return value == most || value == -most;
}

}  // namespace carbon::engine
