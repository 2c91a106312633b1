#include "engine/duckdb/load/reading.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/operator/decimal_cast_operators.hpp>
#include <duckdb/common/types/hugeint.hpp>
#include <duckdb/common/types/timestamp.hpp>
#include <duckdb/function/cast/default_casts.hpp>

#include <charconv>

#include "base/text.h"

namespace carbon::engine::duck {
namespace {

using duckdb::LogicalType;
using duckdb::LogicalTypeId;
using Habit = Reading::Habit;

constexpr bool is_digit(char c) { return c >= '0' && c <= '9'; }

template <class Value>
bool give(Value value, char* out) {
  std::memcpy(out, &value, sizeof(value));
  return true;
}

/// A number without its marks between thousands, and with a point.
class PlainNumber {
 public:
  /// False if it is not one, in that habit.
  bool parse(std::string_view text, bool has_comma, bool is_guess) {
    if (text.size() >= chars_.size() || (is_guess && text.starts_with('+'))) return false;
    if (text.starts_with('-')) chars_[size_++] = '-';
    if (text.starts_with('-') || text.starts_with('+')) text.remove_prefix(1);
    const bool starts_with_zero = text.starts_with('0');
    std::size_t digits = take_digits(text);
    if (is_guess && starts_with_zero && digits > 1) return false;
    for (bool may_group = digits >= 1 && digits <= 3 && !starts_with_zero;
         may_group && take_group_mark(text, has_comma);) {
      if (take_digits(text) != 3) return false;
    }
    if (text.starts_with(has_comma ? ',' : '.')) {
      chars_[size_++] = '.';
      text.remove_prefix(1);
      digits += take_digits(text);
      is_whole = false;
    }
    mantissa_size_ = size_;
    if (digits == 0 || text.empty()) return digits > 0;
    if (text.front() != 'e' && text.front() != 'E') return false;
    if (is_guess && is_whole && text.size() > 1 && is_digit(text[1])) return false;  // a code, such as 2E3
    const std::optional<std::int64_t> exponent = parse_integer(text.substr(text.substr(1).starts_with('+') ? 2 : 1));
    if (!exponent || *exponent < -999 || *exponent > 999) return false;
    exponent_ = *exponent;
    size_ += text.copy(&chars_.at(size_), text.size());
    is_whole = false;
    return true;
  }

  bool is_whole = true;  ///< as it is written

  std::string_view text() const { return {chars_.data(), size_}; }
  std::size_t digits_written() const { return mantissa_size_; }

  /// From its first digit that is not 0 to its last.
  std::string significant() const {
    std::string digits(std::from_range, std::views::filter(text().substr(0, mantissa_size_), is_digit));
    digits.erase(0, digits.find_first_not_of('0'));
    return std::string(without_trailing(digits, '0'));
  }

  /// How many places after the point its value needs.
  std::int64_t scale() const {
    const std::string_view mantissa = text().substr(0, mantissa_size_);
    const std::size_t last = mantissa.find_last_of("123456789");
    if (last == std::string_view::npos) return 0;
    const auto places =
        static_cast<std::int64_t>(last) - static_cast<std::int64_t>(std::min(mantissa.find('.'), mantissa.size()));
    return (places < 0 ? places + 1 : places) - exponent_;
  }

 private:
  std::size_t take_digits(std::string_view& text) {
    std::size_t count = 0;
    for (; count < text.size() && is_digit(text[count]); ++count) chars_[size_++] = text[count];
    text.remove_prefix(count);
    return count;
  }

  /// Not a plain space, which also stands between the parts of a telephone number.
  static bool take_group_mark(std::string_view& text, bool has_comma) {
    for (const std::string_view mark : {has_comma ? "." : ",", "\u00A0", "\u202F"}) {
      if (!text.starts_with(mark)) continue;
      text.remove_prefix(mark.size());
      return true;
    }
    return false;
  }

  std::array<char, 400> chars_;  // NOLINT(*-member-init): only the first `size_` are read
  std::size_t size_ = 0;
  std::size_t mantissa_size_ = 0;
  std::int64_t exponent_ = 0;
};

template <class Real>
bool read_special(std::string_view text, char* out) {
  Real value = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), value);
  return error == std::errc() && end == text.end() && !std::isfinite(value) && give(value, out);
}

/// The nearest one must give the same digits back. Where the type was asked for, only a whole number must.
template <class Real>
bool read_real(const PlainNumber& number, bool is_guess, char* out) {
  Real value = 0;
  if (std::from_chars(number.text().begin(), number.text().end(), value).ec != std::errc()) return false;
  if (number.digits_written() <= std::numeric_limits<Real>::digits10 || (!is_guess && !number.is_whole))
    return give(value, out);
  if (number.is_whole) return !is_guess && fmt::format("{:.0f}", value) == number.text() && give(value, out);
  const std::string digits = number.significant();
  PlainNumber again;
  return (digits.empty() || (again.parse(fmt::format("{:.{}e}", value, digits.size() - 1), false, false) &&
                             again.significant() == digits)) &&
         give(value, out);
}

template <class Stored>
bool read_decimal(const PlainNumber& number, std::uint8_t width, std::uint8_t scale, Stored& value) {
  std::string error;
  duckdb::CastParameters quietly(false, &error);
  const duckdb::string_t text(number.text().data(), static_cast<std::uint32_t>(number.text().size()));
  return number.scale() <= scale && duckdb::TryCastToDecimal::Operation(text, value, quietly, width, scale);
}

template <class Integer>
bool read_integer(const PlainNumber& number, bool is_guess, char* out) {
  Integer value = 0;
  if (number.is_whole)
    return std::from_chars(number.text().begin(), number.text().end(), value).ec == std::errc() && give(value, out);
  duckdb::hugeint_t wide;
  return !is_guess && read_decimal(number, 38, 0, wide) && duckdb::Hugeint::TryCast(wide, value) && give(value, out);
}

/// A short cut for most numbers: those that are too short to lose a digit, and have no zero to lead them.
template <class Number, class... Format>
bool read_short(std::string_view text, char* out, Format... format) {
  const std::string_view digits = text.substr(text.starts_with('-') ? 1 : 0);
  if (digits.empty() || text.size() > std::numeric_limits<Number>::digits10 || !is_digit(digits[0]) ||
      (digits.size() > 1 && digits[0] == '0' && digits[1] != '.'))
    return false;
  Number value = 0;
  return std::from_chars(text.begin(), text.end(), value, format...).ptr == text.end() && give(value, out);
}

bool read_number(const Reading& reading, std::string_view text, char* out) {
  const LogicalTypeId id = reading.type.id();
  if (id == LogicalTypeId::BIGINT && read_short<std::int64_t>(text, out)) return true;
  if (reading.is_bare && text.find_first_of(".,") != std::string_view::npos) return false;
  if (id == LogicalTypeId::DOUBLE && reading.habit == Habit::decimal_point &&
      read_short<double>(text, out, std::chars_format::fixed))
    return true;
  PlainNumber number;
  if (!number.parse(text, reading.habit == Habit::decimal_comma, reading.is_guess)) {
    if (id == LogicalTypeId::FLOAT) return read_special<float>(text, out);
    return id == LogicalTypeId::DOUBLE && read_special<double>(text, out);
  }
  switch (id) {
    case LogicalTypeId::TINYINT: return read_integer<std::int8_t>(number, reading.is_guess, out);
    case LogicalTypeId::SMALLINT: return read_integer<std::int16_t>(number, reading.is_guess, out);
    case LogicalTypeId::INTEGER: return read_integer<std::int32_t>(number, reading.is_guess, out);
    case LogicalTypeId::BIGINT: return read_integer<std::int64_t>(number, reading.is_guess, out);
    case LogicalTypeId::FLOAT: return read_real<float>(number, reading.is_guess, out);
    case LogicalTypeId::DOUBLE: return read_real<double>(number, reading.is_guess, out);
    default: break;
  }
  duckdb::hugeint_t unscaled;
  // A long whole number is an id.
  if (reading.is_guess && number.is_whole && number.digits_written() > 18) return false;
  if (!read_decimal(number, duckdb::DecimalType::GetWidth(reading.type), duckdb::DecimalType::GetScale(reading.type),
                    unscaled))
    return false;
  std::memcpy(out, &unscaled, duckdb::GetTypeIdSize(reading.type.InternalType()));  // it is little-endian
  return true;
}

struct Moment {
  duckdb::timestamp_t time;
  bool has_time = false;
  bool has_offset = false;
};

constexpr std::size_t iso_date_size = 10;

std::optional<Moment> iso_moment(std::string_view text) {
  if (text.size() < iso_date_size || text[4] != '-' || text[7] != '-' || !is_digit(text[0]) || !is_digit(text[9]))
    return std::nullopt;
  if (text.size() > iso_date_size && (text.size() < iso_date_size + 6 || text[iso_date_size + 3] != ':'))
    return std::nullopt;
  Moment moment{.has_time = text.size() > iso_date_size};
  duckdb::string_t zone(nullptr, 0);
  std::int32_t nanoseconds = 0;
  const auto outcome = duckdb::Timestamp::TryConvertTimestampTZ(text.data(), text.size(), moment.time, true,
                                                                moment.has_offset, zone, &nanoseconds);
  if (outcome != duckdb::TimestampCastResult::SUCCESS || nanoseconds != 0) return std::nullopt;
  if (zone.Empty()) return moment;
  if (moment.has_offset || zone.GetString() != "UTC") return std::nullopt;
  moment.has_offset = true;
  return moment;
}

std::optional<Moment> formatted_moment(const Reading& reading, std::string_view text) {
  constexpr std::int32_t first_long_year = 1000;  // %Y would take `24` for the year 24
  for (const duckdb::StrpTimeFormat& format : reading.formats) {
    duckdb::StrpTimeFormat::ParseResult parsed;
    Moment moment{.has_time = format.format_specifier.contains("%M"),
                  .has_offset = format.format_specifier.contains("%z")};
    if (!format.Parse(text.data(), text.size(), parsed) || parsed.is_special || !parsed.tz.empty()) continue;
    if (parsed.data[0] >= first_long_year && parsed.data[6] % 1000 == 0 && parsed.TryToTimestamp(moment.time))
      return moment;
  }
  return std::nullopt;
}

bool read_moment(const Reading& reading, std::string_view text, char* out) {
  const std::optional<Moment> moment = reading.formats.empty() ? iso_moment(text) : formatted_moment(reading, text);
  if (!moment || moment->has_offset != (reading.type.id() == LogicalTypeId::TIMESTAMP_TZ)) return false;
  if (reading.type.id() != LogicalTypeId::DATE) return give(moment->time.value, out);
  constexpr std::int64_t day = duckdb::Interval::MICROS_PER_DAY;
  return (!reading.is_guess || !moment->has_time) && moment->time.value % day == 0 &&
         give(static_cast<std::int32_t>(moment->time.value / day), out);
}

bool read_boolean(std::string_view text, bool is_guess, char* out) {
  if (const std::optional<bool> truth = parse_boolean(text)) return give(*truth, out);
  constexpr auto words = std::to_array<std::string_view>({"0", "1", "f", "t", "n", "y", "no", "yes"});
  const auto* word = is_guess ? words.end() : std::ranges::find(words, to_lower(text));
  return word != words.end() && give((word - words.begin()) % 2 == 1, out);
}

void add_numbers(std::vector<Reading>& all, const LogicalType& type, const sql::FormatOptions& options) {
  if (options.decimal != ",") all.push_back({type, Habit::decimal_point});
  if (options.decimal != ".") all.push_back({type, Habit::decimal_comma});
}

Result<void> add_moments(std::vector<Reading>& all, std::initializer_list<LogicalType> types,
                         const sql::FormatOptions& options) {
  std::vector<std::pair<std::string, Habit>> dates{
      {"%d/%m/%Y", Habit::day_first},   {"%m/%d/%Y", Habit::month_first}, {"%d-%m-%Y", Habit::day_first},
      {"%m-%d-%Y", Habit::month_first}, {"%d.%m.%Y", Habit::none},        {"%Y/%m/%d", Habit::none},
      {"%d %b %Y", Habit::none},        {"%d-%b-%Y", Habit::none},        {"%d %B %Y", Habit::none},
      {"%b %d %Y", Habit::none},        {"%b %d, %Y", Habit::none},       {"%B %d, %Y", Habit::none}};
  if (options.date_format) dates = {{*options.date_format, Habit::none}};
  const auto add_iso = [&] {
    for (const LogicalType& type : types) all.push_back({type});
  };
  if (!options.date_format) add_iso();
  for (const auto& [date, habit] : dates) {
    Reading reading{.habit = habit, .date_format = date};
    for (const char* time : {"", " %H:%M:%S", " %H:%M", " %H:%M:%S.%n", " %I:%M:%S %p", " %I:%M %p"}) {
      const std::string error =
          duckdb::StrTimeFormat::ParseFormatSpecifier(date + time, reading.formats.emplace_back());
      if (!error.empty()) return bad_request("\"{}\" is no date format: {}", date, error);
      if (date.contains("%H") || date.contains("%I")) break;
    }
    for (const LogicalType& type : types) {
      if (type.id() != LogicalTypeId::TIMESTAMP_TZ || date.contains("%z")) all.emplace_back(reading).type = type;
    }
  }
  if (options.date_format) add_iso();
  return {};
}

}  // namespace

bool Reading::read(std::string_view text, char* out) const {
  switch (type.id()) {
    case LogicalTypeId::VARCHAR: return false;
    case LogicalTypeId::BOOLEAN: return read_boolean(text, is_guess, out);
    case LogicalTypeId::DATE:
    case LogicalTypeId::TIMESTAMP:
    case LogicalTypeId::TIMESTAMP_TZ: return read_moment(*this, text, out);
    default: return read_number(*this, text, out);
  }
}

bool is_number(std::string_view text, Habit habit) {
  return PlainNumber().parse(text, habit == Habit::decimal_comma, false);
}

bool means_null(std::string_view text) {
  constexpr auto words =
      std::to_array<std::string_view>({"", "NA", "N/A", "n/a", "#N/A", "NULL", "null", "None", "\\N"});
  return std::ranges::contains(words, text);
}

Result<std::vector<Reading>> readings_for(Guesses guesses, const sql::FormatOptions& options) {
  std::vector<Reading> all;
  if (guesses.booleans) all.push_back({LogicalType::BOOLEAN});
  // So that a format such as %Y%m%d comes before a number.
  if (guesses.moments)
    CARBON_TRY(add_moments(all, {LogicalType::DATE, LogicalType::TIMESTAMP, LogicalType::TIMESTAMP_TZ}, options));
  for (const LogicalType& type : {LogicalType(LogicalType::BIGINT), LogicalType(LogicalType::DOUBLE),
                                  LogicalType::DECIMAL(38, 18), LogicalType::DECIMAL(38, 28)}) {
    if (guesses.numbers) add_numbers(all, type, options);
  }
  for (Reading& reading : all) reading.is_guess = true;
  return all;
}

Result<std::vector<Reading>> readings_for(const LogicalType& type, const sql::FormatOptions& options) {
  using enum LogicalTypeId;
  std::vector<Reading> all;
  if (type.id() == BOOLEAN) all.push_back({type});
  if (std::ranges::contains(std::array{TINYINT, SMALLINT, INTEGER, BIGINT, FLOAT, DOUBLE, DECIMAL}, type.id()))
    add_numbers(all, type, options);
  if (type.id() == DATE || type.id() == TIMESTAMP) CARBON_TRY(add_moments(all, {type}, options));
  if (type.id() == TIMESTAMP_TZ) CARBON_TRY(add_moments(all, {type, LogicalType::TIMESTAMP}, options));
  return all;
}

}  // namespace carbon::engine::duck
