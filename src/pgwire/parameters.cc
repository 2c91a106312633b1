#include "pgwire/parameters.h"

#include <boost/algorithm/string/erase.hpp>

#include <charconv>

#include "base/encoding.h"
#include "base/text.h"
#include "pgwire/fault.h"
#include "pgwire/values.h"

namespace carbon::pgwire {
namespace {

using sql::Pg;

bool is_on_spark(const sql::Dialect& dialect) { return &dialect == &sql::spark_dialect; }

/// The smallest that holds all these numerics. NaN and the infinities need a DOUBLE.
Result<std::string> decimal_type(std::span<const std::optional<std::string>> numbers) {
  std::int64_t whole = 1;
  std::int64_t scale = 0;
  for (const std::optional<std::string>& number : numbers) {
    const std::string text = to_lower(trim(number.value_or("")));
    if (text.contains('n')) return "DOUBLE";
    const std::vector<std::string_view> halves = split(text, 'e');
    const std::string_view power = halves.size() > 1 ? halves[1].substr(halves[1].starts_with('+') ? 1 : 0) : "0";
    const std::int64_t exponent = std::clamp<std::int64_t>(parse_integer(power).value_or(0), -1000, 1000);
    const std::vector<std::string_view> parts = split(halves[0], '.');
    const std::size_t zeros = std::min(parts[0].find_first_not_of("+-0"), parts[0].size());
    whole = std::max(whole, std::ssize(parts[0].substr(zeros)) + exponent);
    scale = std::max(scale, (parts.size() > 1 ? std::ssize(parts[1]) : 0) - exponent);
  }
  if (whole == 1 && scale == 38) whole = 0;
  if (whole + scale > 38) return with_state("22003", "A numeric has at most 38 digits");
  return fmt::format("DECIMAL({},{})", whole + scale, scale);
}

/// Where the offset from UTC starts that a date or a time ends with; else its size.
std::size_t offset_in(std::string_view text) {
  const std::size_t sign = text.find_last_not_of("0123456789:");
  const bool is_offset = sign != std::string_view::npos && sign > 0 && std::string_view("+-Z").contains(text[sign]) &&
                         (text[sign - 1] == ' ' || text.substr(0, sign).contains(':'));
  return is_offset ? sign : text.size();
}

std::string moment_for_engine(Pg type, std::string_view typed) {
  std::string text = boost::algorithm::erase_first_copy(std::string(trim(typed)), " BC");
  const bool is_before_christ = text.size() < trim(typed).size();
  // The other types ignore an offset.
  if (type != Pg::timestamptz) text = std::string(trim(text.substr(0, offset_in(text))));
  if (!is_before_christ) return text;
  // As the year of ISO 8601, where 0 is 1 BC.
  const std::size_t dash = text.find('-');
  const std::int64_t year = parse_integer(text.substr(0, dash)).value_or(0);
  if (year <= 0 || dash == std::string::npos) return std::string(typed);
  return fmt::format("{}{:04}{}", year > 1 ? "-" : "", year - 1, text.substr(dash));
}

/// In a form that the engines read as PostgreSQL would.
Result<std::string> for_engine(Pg type, std::string_view text) {
  if (type == Pg::bytea) return read_bytea(text).transform(to_hex);
  if (type == Pg::boolean) {
    const std::string word = to_lower(trim(text));
    if (std::ranges::contains(std::array{"t", "true", "y", "yes", "on", "1"}, word)) return "true";
    if (std::ranges::contains(std::array{"f", "false", "n", "no", "off", "0"}, word)) return "false";
    return with_state(state::bad_text, concat("\"", text, "\" is not a boolean"));
  }
  if (type == Pg::interval) return boost::algorithm::erase_all_copy(std::string(text), "+");
  if (type == Pg::date || type == Pg::timestamp || type == Pg::timestamptz || type == Pg::time)
    return moment_for_engine(type, text);
  return std::string(text);
}

Result<Argument> array_argument(const std::string& name, const sql::PgType& type, const Value& value,
                                const sql::Dialect& dialect) {
  CARBON_ASSIGN(const Items items, read_array(value.text.value_or("{}")));
  std::string item_type(is_on_spark(dialect) ? type.on_spark : type.on_duckdb);
  if (type.id == Pg::numeric) {
    CARBON_ASSIGN(item_type, decimal_type(items));
  }
  json::Array texts;
  for (const std::optional<std::string>& item : items) {
    CARBON_ASSIGN(const std::string text, item ? for_engine(type.id, *item) : "");
    texts.push_back(item ? json::Value(text) : json::Value());
  }
  const std::string list = is_on_spark(dialect) ? fmt::format("from_json( :{}, 'array<string>')", name)
                                                : fmt::format("CAST(CAST( :{} AS JSON) AS VARCHAR[])", name);
  const sql::Parameter parameter{name, value.text ? std::optional(json::serialize(texts)) : std::nullopt};
  if (type.id == Pg::bytea)
    return Argument{parameter,
                    concat(is_on_spark(dialect) ? "transform(" : "list_transform(", list, ", item -> unhex(item))")};
  return Argument{parameter, concat("CAST(", list, " AS ",
                                    is_on_spark(dialect) ? concat("ARRAY<", item_type, ">") : item_type + "[]", ")")};
}

}  // namespace

bool is_hex_text(std::string_view text) {
  return text.size() > 4 && text.starts_with("\\x") && from_hex(text.substr(2));
}

Failure unplaced_hex() {
  return with_state(state::not_supported, "Here a text of \\x and hex digits needs ::bytea or ::text after it");
}

bool is_fraction(std::string_view text) {
  double number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  return error == std::errc() && end == text.data() + text.size() &&
         text.find_first_of(".eE") != std::string_view::npos;
}

bool Value::needs_type() const {
  if (type != 0 || !text) return false;
  const std::string_view typed = *text;
  // pgjdbc sends each date and time so, with the offset of its own zone.
  const bool is_moment = typed.size() < 48 &&
                         typed.find_first_not_of("0123456789+-:. TZBC") == std::string_view::npos &&
                         (offset_in(typed) < typed.size() || typed.contains(" BC"));
  return is_moment || is_hex_text(typed) || is_fraction(typed) || (typed.starts_with('{') && typed.ends_with('}'));
}

Result<std::int32_t> known_type(std::int32_t declared) {
  if (declared == 0 || declared == std::to_underlying(Pg::unknown)) return 0;
  if (sql::pg_type(declared) != nullptr) return declared;
  return with_state(state::not_supported,
                    fmt::format("Carbon has no type number {}; send the parameter as text", declared));
}

Result<Value> read_value(std::int32_t type, const std::optional<std::string>& sent, bool is_binary) {
  Value value{type, sent};
  if (sent && is_binary && type != 0 && !TextWriter(nullptr, false).append(value.text.emplace(), type, *sent))
    return with_state(state::bad_binary,
                      concat("A parameter is no ", sql::pg_type(type)->sql_name, " that Carbon can hold"));
  if (sent && (!is_utf8(*value.text) || value.text->contains('\0')))
    return with_state(state::bad_encoding, "A parameter must be UTF-8, and have no NUL");
  return value;
}

Result<Argument> argument_for(const std::string& name, const Value& value, const sql::Dialect& dialect) {
  const std::string marker = " :" + name;
  if (value.type == 0) return Argument{{name, value.text, std::string(sql::unknown_type)}, marker};
  const sql::PgType& type = *sql::pg_type(value.type);
  if (value.type == type.array) return array_argument(name, type, value, dialect);
  sql::Parameter parameter{name};
  if (value.text) {
    CARBON_ASSIGN(parameter.value, for_engine(type.id, *value.text));
  }
  if (type.id == Pg::bytea) return Argument{parameter, concat("unhex(", marker, ")")};
  std::string held_as(is_on_spark(dialect) ? type.on_spark : type.on_duckdb);
  if (type.id == Pg::numeric) {
    CARBON_ASSIGN(held_as, decimal_type(std::span(&value.text, 1)));
  }
  // The door reads numbers itself, and rounds none. Carbon's own statements take only a bare marker.
  const bool is_door_type =
      type.category == 'B' || type.category == 'S' || (type.category == 'N' && sql::parse_type(held_as));
  if (is_door_type && type.category != 'S') parameter.type = held_as;
  return Argument{parameter, is_door_type && value.text ? marker : concat("CAST(", marker, " AS ", held_as, ")")};
}

}  // namespace carbon::pgwire
