#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/types.hpp>
#include <duckdb/function/scalar/strftime_format.hpp>

#include "sql/load.h"

namespace carbon::engine::duck {

/// One way to read a text as a value of a type. DuckDB's casts would round, cut a time off a date, and take `0x1F`, so
/// each reading first makes sure that the value is exactly what the text says.
struct Reading {
  /// Texts that two readings take in different ways are settled by the one that a file shows elsewhere.
  enum class Habit : std::uint8_t { none, decimal_point, decimal_comma, day_first, month_first };

  duckdb::LogicalType type;  ///< as VARCHAR it takes no text at all, for a column that has seemed to be empty
  Habit habit = Habit::none;
  bool is_guess = false;    ///< nobody has asked for its type, so `007` and `+49` are no numbers
  bool is_bare = false;     ///< it takes no point or comma, since the files have not shown what those mean
  std::string date_format;  ///< empty for ISO 8601
  std::vector<duckdb::StrpTimeFormat> formats;  ///< that one, with each way to write a time after it

  /// Room for a value of any of the types.
  using Bytes = std::array<char, 16>;
  /// Writes it as a vector of the type holds it. The text has no spaces at its ends.
  bool read(std::string_view text, char* out) const;
};

/// Whether it is a number in that habit, whatever type could hold it.
bool is_number(std::string_view text, Reading::Habit habit);

/// Whether a column that is not text has no value there, as for `NA`. The text has no spaces at its ends.
bool means_null(std::string_view text);

/// What texts may be taken for, if nobody has said.
struct Guesses {
  bool booleans = false;
  bool numbers = false;
  bool moments = false;

  bool any() const { return booleans || numbers || moments; }
};

/// Narrowest first. Both fail with bad_request for a date format that DuckDB does not know.
Result<std::vector<Reading>> readings_for(Guesses guesses, const sql::FormatOptions& options);
/// None for a type that has no text of ours. For one with a zone, some give a time without.
Result<std::vector<Reading>> readings_for(const duckdb::LogicalType& type, const sql::FormatOptions& options);

}  // namespace carbon::engine::duck
