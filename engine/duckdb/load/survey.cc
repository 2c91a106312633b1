#include "engine/duckdb/load/survey.h"

#include "base/text.h"

namespace carbon::engine::duck {
namespace {

using Habit = Reading::Habit;

/// With so many misses, and more misses than hits, a reading is no longer tried.
constexpr std::int64_t hopeless_misses = 64;
constexpr std::size_t max_example_bytes = 60;

bool is_all_digits(std::string_view text) { return text.find_first_not_of("0123456789") == std::string_view::npos; }

bool is_code(std::string_view text) {
  if (text.starts_with('+')) return is_all_digits(text.substr(1));
  return is_all_digits(text) && ((text.size() > 1 && text.starts_with('0')) || !parse_integer(text));
}

/// As 192.168.100.200, which is a number where points stand between thousands.
bool is_address(std::string_view text) {
  const auto is_octet = [](std::string_view part) {
    return is_all_digits(part) && parse_integer(part).value_or(256) < 256;
  };
  return std::ranges::count(text, '.') == 3 && std::ranges::all_of(split(text, '.'), is_octet);
}

unsigned bit_of(Habit habit) { return 1U << std::to_underlying(habit); }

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

Habit opposite_of(Habit habit) {
  constexpr std::array opposites{Habit::none, Habit::decimal_comma, Habit::decimal_point, Habit::month_first,
                                 Habit::day_first};
  return opposites.at(std::to_underlying(habit));
}

Survey::Survey(std::vector<Reading> readings) {
  tallies_.reserve(readings.size());
  for (Reading& reading : readings) known_.insert(tallies_.emplace_back(std::move(reading)).reading.habit);
}

void Survey::add(std::string_view text, std::size_t file) {
  const std::string_view value = trim(text);
  if (value.size() != text.size()) keep_first(padded, text);
  if (means_null(value)) return keep_first(null_word, value);
  ++values_;
  keep_first(example, value);
  if (is_code(value)) keep_first(code, value);
  addresses_ += is_address(value) ? 1 : 0;
  numeric_looks_ += has_numeric_look(value) ? 1 : 0;
  Reading::Bytes ignored;
  unsigned habits = 0;
  for (Tally& tally : tallies_) {
    if (tally.is_out || !tally.reading.read(value, ignored.data())) {
      ++tally.misses;
    } else if (!tally.reading.type.IsNumeric()) {
      habits |= bit_of(tally.reading.habit);
    }
  }
  for (Tally& tally : tallies_) {
    // One whose opposite reads the texts stays, to show those that are in doubt.
    if (tally.misses > hopeless_misses && 2 * tally.misses > values_ && tally.reading.is_guess &&
        (tally.reading.habit == Habit::none || (habits & bit_of(opposite_of(tally.reading.habit))) == 0))
      tally.is_out = true;
  }
  note_spelling(value, habits, file);
}

void Survey::note_spelling(std::string_view value, unsigned habits, std::size_t file) {
  for (const Habit habit : {Habit::decimal_point, Habit::decimal_comma}) {
    if (value.find_first_of(".,") != std::string_view::npos && knows(habit) && is_number(value, habit))
      habits |= bit_of(habit);
  }
  for (const Habit habit : known_) {
    if (habit == Habit::none || (habits & bit_of(habit)) == 0) continue;
    Spelling& spelling = spellings_[file];
    if ((habits & bit_of(opposite_of(habit))) == 0) {
      spelling.shown.insert(habit);
    } else if (std::string& doubt = spelling.doubts[habit];
               doubt.empty() || (value.contains(',') && !doubt.contains(','))) {
      doubt = printable(value.substr(0, max_example_bytes));
    }
  }
}

const Survey::Spelling& Survey::spelling_in(std::size_t file) const {
  static const Spelling none;
  const auto found = spellings_.find(file);
  return found != spellings_.end() ? found->second : none;
}

Survey::Finding Survey::find(Habit unwanted) const {
  const Tally* best = nullptr;
  for (const Tally& tally : tallies_) {
    if ((unwanted == Habit::none || tally.reading.habit != unwanted) &&
        (best == nullptr || tally.misses < best->misses))
      best = &tally;
  }
  if (best == nullptr) return {};
  const bool has_few_misses = best->misses <= std::max<std::int64_t>(2, values_ / 100) && 2 * best->misses < values_;
  const bool is_no_number = !code.empty() || addresses_ == values_;
  if (best->reading.is_guess && (!has_few_misses || (best->reading.type.IsNumeric() && is_no_number))) return {};
  return {&best->reading, best->misses};
}

}  // namespace carbon::engine::duck
