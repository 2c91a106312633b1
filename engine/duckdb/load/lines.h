#pragma once

#include "engine/duckdb/load/input.h"

namespace carbon::engine::duck {

/// DuckDB's readers number rows, and people look for lines. These find where each row stands in the text.

/// A row that the CSV reader could not take.
struct Reject {
  std::uint64_t offset = 0;
  std::string text;
  std::string kind;    ///< in DuckDB's words
  std::string column;  ///< empty if it has none

  std::int64_t lines() const { return 1 + std::ranges::count(text, '\n'); }
};

/// Which lines a reader passes over.
enum class Blank : std::uint8_t { none, empty, of_spaces };

struct PlacedRow {
  const Reject* reject = nullptr;
  std::int64_t number = 0;  ///< among those that are no rejects, from 0
  std::int64_t line = 0;    ///< from 0
  std::uint64_t start = 0;
  std::string_view text;  ///< with its line end
};

/// Visits the rows in order for as long as `visit` gives true. `rejects` are in order too. `long_rows` has, by their
/// numbers, the lines of those that take more than one.
Result<void> place_rows(Pieces text, Blank blank, std::span<const Reject> rejects,
                        const std::map<std::int64_t, std::int64_t>& long_rows,
                        const std::function<bool(const PlacedRow&)>& visit);

}  // namespace carbon::engine::duck
