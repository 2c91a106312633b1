#pragma once

#include <map>
#include <set>

#include "engine/duckdb/load/reading.h"

namespace carbon::engine::duck {

Reading::Habit opposite_of(Reading::Habit habit);

/// Finds which of some readings fits a column's texts.
class Survey {
 public:
  explicit Survey(std::vector<Reading> readings);

  /// `file` is the number of the one that has it.
  void add(std::string_view text, std::size_t file);

  struct Finding {
    const Reading* reading = nullptr;  ///< null if the column is text
    std::int64_t misses = 0;
  };
  /// A guess holds even if a few texts miss it, since a total, a unit or a slip must not turn numbers into text.
  Finding find(Reading::Habit unwanted = Reading::Habit::none) const;
  /// Whether it has readings in that habit; an option leaves it only one of two.
  bool knows(Reading::Habit habit) const { return known_.contains(habit); }

  /// What the spelling of one file's texts says of its habits.
  struct Spelling {
    std::set<Reading::Habit> shown;                ///< by a text that makes no sense in the opposite one
    std::map<Reading::Habit, std::string> doubts;  ///< a text that has another value in the opposite one
  };
  const Spelling& spelling_in(std::size_t file) const;

  bool is_empty() const { return values_ == 0 && null_word.empty(); }
  /// Whether most of its texts start as a number does, and are little else.
  bool looks_numeric() const { return 2 * numeric_looks_ > values_; }

  // The first of each kind; empty if there is none.
  std::string example;
  std::string null_word;
  std::string code;    ///< digits that must stay as they are
  std::string padded;  ///< with spaces at an end

 private:
  struct Tally {
    Reading reading;
    std::int64_t misses = 0;
    bool is_out = false;
  };
  void note_spelling(std::string_view value, unsigned habits, std::size_t file);

  std::vector<Tally> tallies_;
  std::int64_t values_ = 0;
  std::int64_t numeric_looks_ = 0;
  std::int64_t addresses_ = 0;
  std::set<Reading::Habit> known_;
  std::map<std::size_t, Spelling> spellings_;
};

}  // namespace carbon::engine::duck
