#include "pipelines/cron.h"

#include "base/text.h"

namespace carbon::pipelines {
namespace {

namespace chrono = std::chrono;

struct Field {
  std::string_view title;
  std::int64_t least;
  std::int64_t most;
  std::string_view names;  ///< from the least on
};
constexpr auto cron_fields = std::to_array<Field>({{"minute", 0, 59},
                                                   {"hour", 0, 23},
                                                   {"day of the month", 1, 31},
                                                   {"month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"},
                                                   {"day of the week", 0, 7, "sun mon tue wed thu fri sat"}});

constexpr auto shorthands = std::to_array<std::pair<std::string_view, std::string_view>>({{"@hourly", "0 * * * *"},
                                                                                          {"@daily", "0 0 * * *"},
                                                                                          {"@weekly", "0 0 * * 0"},
                                                                                          {"@monthly", "0 0 1 * *"},
                                                                                          {"@yearly", "0 0 1 1 *"}});

/// A 29th of February on a given weekday can be this far away.
constexpr chrono::days longest_gap(40 * 366);

std::optional<std::int64_t> value_in(const Field& field, std::string_view word) {
  const std::vector<std::string_view> names = split(field.names, ' ');
  const auto named = std::ranges::find(names, word);
  if (!word.empty() && named != names.end()) return field.least + (named - names.begin());
  const std::optional<std::int64_t> number = parse_integer(word);
  return number >= field.least && number <= field.most ? number : std::nullopt;
}

Result<std::bitset<60>> parse_field(const Field& field, std::string_view text) {
  std::bitset<60> values;
  for (const std::string_view item : split(text, ',')) {
    const std::vector<std::string_view> stepped = split(item, '/');
    const std::vector<std::string_view> ends = split(stepped[0], '-');
    const bool is_all = stepped[0] == "*";
    const auto first = is_all ? field.least : value_in(field, ends.front());
    auto last = is_all || (ends.size() == 1 && stepped.size() > 1) ? field.most : value_in(field, ends.back());
    if (field.most == 7 && last == 0 && first > 0) last = 7;  // as in sat-sun
    const auto step = stepped.size() > 1 ? parse_integer(stepped[1]) : 1;
    if (!first || !last || first > last || step < 1 || step > field.most || stepped.size() > 2 || ends.size() > 2)
      return bad_request("\"{}\" is no {}: that takes *, or {} to {} in lists, ranges and steps", item, field.title,
                         field.least, field.most);
    for (std::int64_t value = *first; value <= *last; value += step.value())
      values.set(static_cast<std::size_t>(value));
  }
  return values;
}

}  // namespace

Result<Cron> Cron::parse(std::string_view text, std::string_view time_zone) {
  std::string lower = to_lower(trim(text));
  std::ranges::replace(lower, '\t', ' ');
  for (const auto& [word, meaning] : shorthands) {
    if (lower == word) lower = meaning;
  }
  std::vector<std::string_view> parts = split(lower, ' ');
  std::erase(parts, "");
  if (parts.size() != cron_fields.size())
    return bad_request(
        "A cron time has five fields, the minute, hour, day, month and day of the week, as in '30 6 * * mon-fri'; "
        "\"{}\" has {}",
        text, parts.size());
  Cron cron;
  for (const auto& [field, part, values] : std::views::zip(
           cron_fields, parts, std::array{&cron.minutes_, &cron.hours_, &cron.days_, &cron.months_, &cron.weekdays_})) {
    CARBON_ASSIGN(*values, parse_field(field, part));
  }
  if (cron.weekdays_[7]) cron.weekdays_.set(0);
  cron.takes_either_day_ = !parts[2].starts_with('*') && !parts[4].starts_with('*');
  try {
    cron.zone_ = chrono::locate_zone(time_zone);
  } catch (const std::runtime_error&) {
    return bad_request("There is no time zone {}; give a name such as Europe/Berlin", time_zone);
  }
  const auto days = std::views::iota(0, 28 * 366);  // after which weekdays and leap years repeat
  if (std::ranges::none_of(days, [&](int day) { return cron.wants(chrono::local_days(chrono::days(day))); }))
    return bad_request("The day of \"{}\" never comes", text);
  return cron;
}

bool Cron::wants(chrono::local_days day) const {
  const chrono::year_month_day date(day);
  const bool by_date = days_[static_cast<unsigned>(date.day())];
  const bool by_weekday = weekdays_[chrono::weekday(day).c_encoding()];
  return months_[static_cast<unsigned>(date.month())] &&
         (takes_either_day_ ? by_date || by_weekday : by_date && by_weekday);
}

std::optional<std::int64_t> Cron::next_after(std::int64_t time_ms) const {
  const chrono::sys_time after{chrono::milliseconds(time_ms)};
  const chrono::local_days today = chrono::floor<chrono::days>(zone_->to_local(after));
  for (chrono::local_days day = today; day < today + longest_gap; ++day) {
    std::optional<chrono::sys_seconds> best;
    for (std::size_t minute = 0; wants(day) && minute < 24UZ * 60; ++minute) {
      if (!hours_[minute / 60] || !minutes_[minute % 60]) continue;
      const chrono::local_seconds local = day + chrono::minutes(minute);
      chrono::sys_seconds time = zone_->to_sys(local, chrono::choose::earliest);
      if (time <= after && hours_.count() == 24) time = zone_->to_sys(local, chrono::choose::latest);
      if (time > after) best = std::min(time, best.value_or(time));
    }
    if (best) return best->time_since_epoch().count() * 1000;
  }
  return std::nullopt;
}

}  // namespace carbon::pipelines
