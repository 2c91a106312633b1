#pragma once

#include "engine/duckdb/load/reading.h"

namespace carbon::engine::duck {

/// Finds which of some readings fits a column's texts.
class Survey {
 public:
  explicit Survey(std::vector<Reading> readings);

  void add(std::string_view text);

  struct Finding {
    const Reading* reading = nullptr;  ///< null if the column is text
    /// One that fits as well, and gives other values.
    const Reading* rival = nullptr;
    bool shows_habit = false;  ///< some text fits in the reading's habit alone
    std::int64_t misses = 0;
  };
  /// A guess holds even if a few texts miss it, since a total, a unit or a slip must not turn numbers into text.
  Finding find() const;

  bool is_empty() const { return values_ == 0 && null_word.empty(); }
  /// Whether most of its texts start as a number does, and are little else.
  bool looks_numeric() const { return 2 * numeric_looks_ > values_; }

  // The first of each kind; empty if there is none.
  std::string example;  ///< one with a point or a comma, if any has
  std::string null_word;
  std::string padded;  ///< with spaces at an end

 private:
  struct Tally {
    Reading reading;
    std::int64_t misses = 0;
    bool is_out = false;
  };
  const Tally* best(const std::function<bool(const Reading&)>& counts) const;

  std::vector<Tally> tallies_;
  std::int64_t values_ = 0;
  std::int64_t numeric_looks_ = 0;
  bool has_mark_ = false;
  bool has_code_ = false;  ///< digits that must stay as they are
};

}  // namespace carbon::engine::duck
