#pragma once

#include "engine/duckdb/load/layout.h"
#include "engine/duckdb/load/survey.h"

namespace carbon::engine::duck {

/// Settles whether `1.234` has a decimal point, and whether `01/02/2024` has its day first. Only a file's own texts
/// count for it, so its values do not depend on the files that are loaded with it.
class Habits {
 public:
  /// It borrows the layouts. The surveys are those of all columns.
  Habits(std::span<const Layout> layouts, std::span<const Survey* const> surveys);

  struct Choice {
    Survey::Finding finding;
    bool is_shown = true;    ///< every file of which there may be more rows has shown the reading's habit
    bool has_marks = false;  ///< some text of the column depends on it
  };
  /// Fails with bad_request if a text is ambiguous.
  Result<Choice> choose(const std::string& column, const Survey& survey) const;

 private:
  /// That one or its opposite; none if the file has shown neither, or both.
  Reading::Habit shown_by(std::size_t file, const Survey& survey, Reading::Habit habit) const;
  Reading::Habit settle(std::size_t file, const Survey& survey, Reading::Habit habit) const;

  std::span<const Layout> layouts_;
  std::vector<std::set<Reading::Habit>> shown_;  ///< by each file, in any column
};

}  // namespace carbon::engine::duck
