#include "engine/duckdb/load/survey.h"

#include "base/text.h"

namespace carbon::engine::duck {
namespace {

using Habit = Reading::Habit;

/// With so many misses, and more misses than hits, a reading is no longer tried.
constexpr std::int64_t hopeless_misses = 64;
constexpr std::size_t max_example_bytes = 60;

Habit opposite_of(Habit habit) {
  constexpr std::array opposites{Habit::none, Habit::decimal_comma, Habit::decimal_point, Habit::month_first,
                                 Habit::day_first};
  return opposites.at(std::to_underlying(habit));
}

bool is_all_digits(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

bool is_code(std::string_view text) {
  if (text.starts_with('+')) return is_all_digits(text.substr(1));
  return is_all_digits(text) && ((text.size() > 1 && text.starts_with('0')) || !parse_integer(text));
}

bool has_numeric_look(std::string_view text) {
  const auto others =
      std::ranges::count_if(text, [](char c) { return !std::string_view("0123456789.,/-: ").contains(c); });
  const bool starts_with_letter = is_ascii_alnum(text.front()) && !is_all_digits(text.substr(0, 1));
  return others <= 4 && !starts_with_letter && text.find_first_of("0123456789") <= 4 && !is_code(text);
}

void keep_first(std::string& kept, std::string_view text) {
  if (kept.empty()) kept = printable(text.substr(0, max_example_bytes));
}

}  // namespace

Survey::Survey(std::vector<Reading> readings) {
  tallies_.reserve(readings.size());
  for (Reading& reading : readings) tallies_.emplace_back(std::move(reading));
}

void Survey::add(std::string_view text) {
  const std::string_view value = trim(text);
  if (value.size() != text.size()) keep_first(padded, text);
  if (means_null(value)) return keep_first(null_word, value);
  ++values_;
  if (!has_mark_ && value.find_first_of(".,") != std::string_view::npos) {
    has_mark_ = true;
    example.clear();
  }
  keep_first(example, value);
  has_code_ = has_code_ || is_code(value);
  numeric_looks_ += has_numeric_look(value) ? 1 : 0;
  Reading::Bytes ignored;
  for (Tally& tally : tallies_) {
    if (!tally.is_out && tally.reading.read(value, ignored.data())) continue;
    ++tally.misses;
    tally.is_out =
        tally.is_out || (tally.misses > hopeless_misses && 2 * tally.misses > values_ && tally.reading.is_guess);
  }
}

const Survey::Tally* Survey::best(const std::function<bool(const Reading&)>& counts) const {
  const Tally* found = nullptr;
  for (const Tally& tally : tallies_) {
    if (counts(tally.reading) && (found == nullptr || tally.misses < found->misses)) found = &tally;
  }
  return found;
}

Survey::Finding Survey::find() const {
  const Tally* first = best([](const Reading&) { return true; });
  if (first == nullptr) return {};
  const Reading& reading = first->reading;
  const bool is_number = reading.type.IsNumeric();
  const bool has_few_misses = first->misses <= std::max<std::int64_t>(2, values_ / 100) && 2 * first->misses < values_;
  if (reading.is_guess && (!has_few_misses || (is_number && has_code_))) return {};
  Finding finding{.reading = &reading, .misses = first->misses};
  if (reading.habit == Habit::none || values_ == first->misses || (is_number && !has_mark_)) return finding;
  const Tally* other = best([&](const Reading& each) { return each.habit == opposite_of(reading.habit); });
  finding.shows_habit = other == nullptr || other->misses > first->misses;
  if (!finding.shows_habit) finding.rival = &other->reading;
  return finding;
}

}  // namespace carbon::engine::duck
