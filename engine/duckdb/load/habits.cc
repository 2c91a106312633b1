#include "engine/duckdb/load/habits.h"

namespace carbon::engine::duck {
namespace {

using Habit = Reading::Habit;

bool is_of_numbers(Habit habit) { return habit == Habit::decimal_point || habit == Habit::decimal_comma; }

Failure ambiguous(const std::string& column, const std::string& text, Habit habit) {
  if (is_of_numbers(habit)) {
    return bad_request(
        "In the column {}, the mark in \"{}\" could be a decimal mark or stand between thousands. Give the decimal "
        "mark, as --decimal . or --decimal ,",
        column, text);
  }
  return bad_request(
      "In the column {0}, \"{1}\" is ambiguous: it could have the day or the month first. Give the date format, as "
      "--date-format %d{2}%m{2}%Y or --date-format %m{2}%d{2}%Y",
      column, text, text.contains('/') ? '/' : '-');
}

}  // namespace

Habits::Habits(std::span<const Layout> layouts, std::span<const Survey* const> surveys)
    : layouts_(layouts), shown_(layouts.size()) {
  for (const Survey* survey : surveys) {
    const Reading* reading = survey->find().reading;
    for (std::size_t file = 0; reading != nullptr && file < layouts.size(); ++file) {
      for (const Habit habit : {reading->habit, opposite_of(reading->habit)}) {
        if (survey->spelling_in(file).shown.contains(habit)) shown_[file].insert(habit);
      }
    }
  }
}

Habit Habits::shown_by(std::size_t file, const Survey& survey, Habit habit) const {
  if (is_of_numbers(habit) && !layouts_[file].delimiter) return Habit::decimal_point;
  for (const std::set<Habit>* shown : {&survey.spelling_in(file).shown, &shown_[file]}) {
    const bool has_it = shown->contains(habit);
    if (has_it != shown->contains(opposite_of(habit))) return has_it ? habit : opposite_of(habit);
    if (has_it) break;
  }
  return Habit::none;
}

/// Where a comma is the decimal mark, spreadsheets put semicolons between values.
Habit Habits::settle(std::size_t file, const Survey& survey, Habit habit) const {
  const Habit shown = shown_by(file, survey, habit);
  if (!is_of_numbers(habit)) return shown;
  if (shown == Habit::decimal_comma) return layouts_[file].delimiter == ',' ? Habit::none : shown;
  const bool is_usual = layouts_[file].delimiter != ';' && !survey.spelling_in(file).doubts.at(habit).contains(',') &&
                        !shown_[file].contains(Habit::decimal_comma);
  return is_usual ? Habit::decimal_point : shown;
}

Result<Habits::Choice> Habits::choose(const std::string& column, const Survey& survey) const {
  Choice choice{survey.find()};
  const Habit habit = choice.finding.reading != nullptr ? choice.finding.reading->habit : Habit::none;
  if (habit == Habit::none || !survey.knows(opposite_of(habit))) return choice;
  Habit chosen = Habit::none;
  for (std::size_t file = 0; file < layouts_.size(); ++file) {
    const Survey::Spelling& spelling = survey.spelling_in(file);
    choice.has_marks = choice.has_marks || !spelling.shown.empty() || !spelling.doubts.empty();
    if (!spelling.doubts.contains(habit)) continue;
    const Habit settled = settle(file, survey, habit);
    if (settled == Habit::none || (chosen != Habit::none && settled != chosen))
      return ambiguous(column, spelling.doubts.at(habit), habit);
    chosen = settled;
  }
  choice.finding = survey.find(opposite_of(chosen));
  if (choice.finding.reading == nullptr) return choice;
  const Habit used = choice.finding.reading->habit;
  for (std::size_t file = 0; used != Habit::none && file < layouts_.size(); ++file) {
    const bool is_unusual = used == Habit::decimal_comma && layouts_[file].delimiter == ',';
    if (!layouts_[file].is_all_in_sample && (is_unusual || shown_by(file, survey, used) != used))
      choice.is_shown = false;
  }
  return choice;
}

}  // namespace carbon::engine::duck
