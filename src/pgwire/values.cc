#include "pgwire/values.h"

#include <charconv>
#include <cmath>

#include "base/encoding.h"
#include "base/ids.h"
#include "base/text.h"
#include "pgwire/fault.h"
#include "pgwire/fields.h"

namespace carbon::pgwire {
namespace {

using sql::Pg;

constexpr std::int64_t second_micros = 1'000'000;
/// The calendar repeats after these 400 years, and std::chrono's ends with the year 32767.
constexpr std::int64_t era_days = 146'097;

void append_digits(std::string& out, std::integral auto number, std::size_t least = 0) {
  const fmt::format_int digits(number);
  for (std::size_t zeros = digits.size(); zeros < least; ++zeros) out += '0';
  out.append(digits.data(), digits.size());
}

/// Three numbers, of which the last two are below 100.
void append_triple(std::string& out, std::uint64_t first, std::size_t least, char between, std::uint64_t second,
                   std::uint64_t third) {
  const auto digit = [](std::uint64_t number) { return static_cast<char>('0' + (number % 10)); };
  append_digits(out, first, least);
  const std::array rest{between, digit(second / 10), digit(second), between, digit(third / 10), digit(third)};
  out.append(rest.data(), rest.size());
}

template <std::floating_point Float>
void append_float(std::string& out, Float number) {
  if (!std::isfinite(number)) {
    out += std::isnan(number) ? "NaN" : std::string_view("-Infinity").substr(number < 0 ? 0 : 1);
    return;
  }
  const Float size = std::abs(number);
  const bool is_plain = size == 0 || (size >= Float(1e-4) && size < Float(sizeof(Float) == 4 ? 1e6 : 1e15));
  std::array<char, 40> digits{};
  out.append(digits.data(), std::to_chars(digits.begin(), digits.end(), number,
                                          is_plain ? std::chars_format::fixed : std::chars_format::scientific)
                                .ptr);
}

bool append_numeric(std::string& out, Fields& fields) {
  constexpr int most_digits = 40;
  const auto count = fields.number<std::uint16_t>();
  const int weight = fields.number<std::int16_t>();
  const auto sign = fields.number<std::uint16_t>();
  const auto scale = fields.number<std::uint16_t>();
  const std::string_view digits = fields.take(2UZ * count);
  if (sign >= 0xC000) {
    out += sign == 0xC000 ? "NaN" : std::string_view("-Infinity").substr(sign == 0xF000 ? 0 : 1);
    return true;
  }
  if (fields.is_short() || weight * 4 > most_digits || scale > most_digits) return false;
  bool is_valid = true;
  const auto append_digit = [&](int place, std::size_t least) {
    const auto digit = place < 0 || std::cmp_greater_equal(place, count)
                           ? std::uint16_t{0}
                           : Fields(digits.substr(2 * static_cast<std::size_t>(place))).number<std::uint16_t>();
    is_valid = is_valid && digit < 10'000;
    append_digits(out, digit, least);
  };
  if (sign != 0) out += '-';
  if (weight < 0) out += '0';
  for (int place = 0; place <= weight; ++place) append_digit(place, place == 0 ? 0 : 4);
  if (scale == 0) return is_valid;
  out += '.';
  const std::size_t end = out.size() + scale;
  for (int place = weight + 1; out.size() < end; ++place) append_digit(place, 4);
  out.resize(end);
  return is_valid;
}

/// The quotient rounded down, and the remainder.
std::pair<std::int64_t, std::int64_t> floor_parts(std::int64_t number, std::int64_t by) {
  const std::int64_t remainder = number % by;
  return remainder < 0 ? std::pair((number / by) - 1, remainder + by) : std::pair(number / by, remainder);
}

/// Gives what must end the value.
std::string_view append_day(std::string& out, std::int64_t days) {
  const auto [eras, rest] = floor_parts(days + sql::pg_epoch_days, era_days);
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(rest))};
  const std::int64_t year = static_cast<int>(date.year()) + (eras * 400);
  append_triple(out, static_cast<std::uint64_t>(year > 0 ? year : 1 - year), 4, '-',
                static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()));
  return year > 0 ? "" : " BC";
}

void append_micros(std::string& out, std::uint64_t micros) {
  if (micros % second_micros == 0) return;
  append_digits(out += '.', micros % second_micros, 6);
  out.erase(out.find_last_not_of('0') + 1);
}

void append_clock(std::string& out, std::uint64_t micros) {
  const std::uint64_t seconds = micros / second_micros;
  append_triple(out, seconds / 3600, 2, ':', seconds / 60 % 60, seconds % 60);
  append_micros(out, micros);
}

template <class Number>
bool append_if_infinite(std::string& out, Number value) {
  if (value != std::numeric_limits<Number>::max() && value != std::numeric_limits<Number>::min()) return false;
  out += value < 0 ? "-infinity" : "infinity";
  return true;
}

void append_span(std::string& out, Fields& fields, bool as_iso) {
  const auto micros = fields.number<std::int64_t>();
  const auto days = fields.number<std::int32_t>();
  const auto months = fields.number<std::int32_t>();
  const std::uint64_t size = micros < 0 ? 0 - static_cast<std::uint64_t>(micros) : static_cast<std::uint64_t>(micros);
  if (as_iso) {
    out += fmt::format("P{}M{}DT{}{}", months, days, micros < 0 ? "-" : "", size / second_micros);
    append_micros(out, size);
    out += 'S';
    return;
  }
  const std::size_t start = out.size();
  std::string_view plus;  // after a negative part
  for (const auto& [count, unit] : {std::pair(months / 12, "year"), {months % 12, "mon"}, {days, "day"}}) {
    if (count == 0) continue;
    out += fmt::format("{}{}{} {}{}", out.size() > start ? " " : "", count > 0 ? plus : "", count, unit,
                       count == 1 ? "" : "s");
    plus = count < 0 ? "+" : "";
  }
  if (micros == 0 && out.size() > start) return;
  out.append(out.size() > start ? " " : "").append(micros < 0 ? "-" : plus);
  append_clock(out, size);
}

void append_item(std::string& out, std::string_view item) {
  const bool is_plain = !item.empty() && !equal_ignoring_case(item, "null") &&
                        item.find_first_of("{},\"\\ \t\n\r\v\f") == std::string_view::npos;
  if (!is_plain) out += '"';
  for (const char c : item) {
    if (c == '"' || c == '\\') out += '\\';
    out += c;
  }
  if (!is_plain) out += '"';
}

}  // namespace

std::int64_t TextWriter::offset_seconds(std::int64_t unix_seconds) {
  if (zone_ == nullptr) return 0;
  constexpr std::int64_t era_seconds = era_days * 24 * 3600;
  // The rules of far years are those of the last and the first that the zone has.
  if (unix_seconds > 2 * era_seconds) unix_seconds = era_seconds + (unix_seconds % era_seconds);
  const std::chrono::sys_seconds moment{std::chrono::seconds(std::max(unix_seconds, -era_seconds))};
  if (moment < period_.begin || moment >= period_.end) period_ = zone_->get_info(moment);
  return period_.offset.count();
}

void TextWriter::append_timestamp(std::string& out, std::int64_t micros, bool has_zone) {
  if (append_if_infinite(out, micros)) return;
  const auto [seconds, fraction] = floor_parts(micros, second_micros);
  constexpr std::int64_t day_seconds = sql::day_micros / second_micros;
  const std::int64_t offset = has_zone ? offset_seconds(seconds + (sql::pg_epoch_days * day_seconds)) : 0;
  const auto [days, of_day] = floor_parts(seconds + offset, day_seconds);
  const std::string_view era = append_day(out, days);
  append_clock(out += ' ', static_cast<std::uint64_t>((of_day * second_micros) + fraction));
  if (has_zone) {
    append_clock(out += offset < 0 ? '-' : '+', static_cast<std::uint64_t>(std::abs(offset) * second_micros));
    for (const std::int64_t unit : {60, 3600}) out.resize(out.size() - (offset % unit == 0 ? 3 : 0));
  }
  out += era;
}

bool TextWriter::append_array(std::string& out, std::int32_t item_type, std::string_view binary) {
  Fields fields(binary);
  const auto dimensions = fields.number<std::uint32_t>();
  fields.take(4);
  // A client may name another type of text than it has declared.
  const sql::PgType* said = sql::pg_type(fields.number<std::int32_t>());
  if (dimensions > 1 || said == nullptr || said->on_duckdb != sql::pg_type(item_type)->on_duckdb) return false;
  const std::uint32_t count = dimensions == 0 ? 0 : fields.number<std::uint32_t>();
  fields.take(4UZ * dimensions);
  out += '{';
  std::string item;
  for (std::uint32_t place = 0; place < count && !fields.is_short(); ++place) {
    if (place > 0) out += ',';
    const std::optional<std::string_view> value = fields.value();
    item.clear();
    if (value && !append(item, item_type, *value)) return false;
    value ? append_item(out, item) : void(out += "NULL");
  }
  out += '}';
  return fields.is_whole();
}

bool TextWriter::append(std::string& out, std::int32_t type, std::string_view binary) {
  Fields fields(binary);
  switch (static_cast<Pg>(type)) {
    case Pg::boolean: out += fields.number<std::int8_t>() != 0 ? 't' : 'f'; break;
    case Pg::int2: append_digits(out, fields.number<std::int16_t>()); break;
    case Pg::int4: append_digits(out, fields.number<std::int32_t>()); break;
    case Pg::int8: append_digits(out, fields.number<std::int64_t>()); break;
    case Pg::oid:
    case Pg::regclass:
    case Pg::regproc:
    case Pg::regtype: append_digits(out, fields.number<std::uint32_t>()); break;
    case Pg::float4: append_float(out, std::bit_cast<float>(fields.number<std::uint32_t>())); break;
    case Pg::float8: append_float(out, std::bit_cast<double>(fields.number<std::uint64_t>())); break;
    case Pg::numeric: return append_numeric(out, fields) && fields.is_whole();
    case Pg::date:
      if (const auto days = fields.number<std::int32_t>(); !append_if_infinite(out, days)) out += append_day(out, days);
      break;
    case Pg::time: append_clock(out, fields.number<std::uint64_t>()); break;
    case Pg::timestamp: append_timestamp(out, fields.number<std::int64_t>(), false); break;
    case Pg::timestamptz: append_timestamp(out, fields.number<std::int64_t>(), true); break;
    case Pg::interval: append_span(out, fields, iso_intervals_); break;
    case Pg::uuid: out += Uuid{fields.number<std::uint64_t>(), fields.number<std::uint64_t>()}.text(); break;
    case Pg::bytea: out.append("\\x").append(to_hex(fields.take(binary.size()))); break;
    case Pg::jsonb:
      if (fields.take(1) != "\x01") return false;
      [[fallthrough]];
    case Pg::bpchar:
    case Pg::character:
    case Pg::json:
    case Pg::name:
    case Pg::text:
    case Pg::varchar: out += fields.take(fields.rest().size()); break;
    default: return append_array(out, std::to_underlying(sql::pg_type(type)->id), binary);
  }
  return fields.is_whole();
}

Result<Items> read_array(std::string_view text) {
  const auto refusal = [] {
    return with_state(state::bad_text, "An array is written as {a,\"b c\",NULL}, with one dimension");
  };
  text = trim(text);
  if (!text.starts_with('{') || !text.ends_with('}')) return refusal();
  text = trim(text.substr(1, text.size() - 2));
  Items items;
  for (bool has_more = !text.empty(); has_more;) {
    const bool is_quoted = text.starts_with('"');
    std::string item;
    std::size_t at = is_quoted ? 1 : 0;
    for (; at < text.size() && !std::string_view(is_quoted ? "\"" : ",{}\"").contains(text[at]); ++at) {
      if (text[at] == '\\') ++at;
      if (at == text.size()) return refusal();
      item += text[at];
    }
    if (is_quoted ? at++ == text.size() : item.empty()) return refusal();
    if (!is_quoted) item = std::string(trim(item));
    items.push_back(!is_quoted && equal_ignoring_case(item, "null") ? std::nullopt : std::optional(std::move(item)));
    text = trim(text.substr(at));
    has_more = !text.empty();
    if (has_more && !text.starts_with(',')) return refusal();
    if (has_more) text = trim(text.substr(1));
  }
  return items;
}

Result<std::string> read_bytea(std::string_view text) {
  const auto refusal = [] { return with_state(state::bad_text, "A bytea is written as \\x and pairs of hex digits"); };
  if (text.starts_with("\\x")) {
    std::optional<std::string> bytes = from_hex(text.substr(2));
    if (!bytes) return refusal();
    return *std::move(bytes);
  }
  std::string bytes;
  while (!text.empty()) {
    if (text.front() != '\\' || text.starts_with("\\\\")) {
      bytes += text.front();
      text.remove_prefix(text.front() == '\\' ? 2 : 1);
      continue;
    }
    const std::string_view octal = text.substr(1, 3);
    std::uint8_t byte = 0;
    const auto [end, error] = std::from_chars(octal.data(), octal.data() + octal.size(), byte, 8);
    if (error != std::errc() || end - octal.data() != 3) return refusal();
    bytes += static_cast<char>(byte);
    text.remove_prefix(4);
  }
  return bytes;
}

}  // namespace carbon::pgwire
