#include "sql/protocol.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/codec.h"
#include "base/text.h"

namespace carbon::sql {
namespace {

constexpr std::size_t max_message_bytes = 8192;

constexpr auto error_codes = std::to_array<std::pair<ErrorKind, std::string_view>>({
    {ErrorKind::internal, "INTERNAL_ERROR"},
    {ErrorKind::bad_request, "BAD_REQUEST"},
    {ErrorKind::forbidden, "PERMISSION_DENIED"},
    {ErrorKind::not_found, "NOT_FOUND"},
    {ErrorKind::unprocessable, "EXECUTION_FAILED"},
    {ErrorKind::commit_failed, "WRITE_CONFLICT"},
    {ErrorKind::too_large, "RESOURCE_EXHAUSTED"},
    {ErrorKind::unavailable, "TEMPORARILY_UNAVAILABLE"},
    {ErrorKind::canceled, "CANCELED"},
    // As the use cases behind Carbon's own statements fail. The first kind of a code is the one that is read back.
    {ErrorKind::already_exists, "BAD_REQUEST"},
    {ErrorKind::not_empty, "BAD_REQUEST"},
    {ErrorKind::no_such_namespace, "NOT_FOUND"},
    {ErrorKind::no_such_table, "NOT_FOUND"},
    {ErrorKind::no_such_view, "NOT_FOUND"},
});

constexpr auto plain_types =
    std::to_array<std::string_view>({"STRING", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE",
                                     "DATE", "TIMESTAMP", "TIMESTAMP_NTZ"});

}  // namespace

Result<void> Parameter::validate() {
  const Result<std::string> known = equal_ignoring_case(type, unknown_type) ? to_upper(type) : parse_type(type);
  if (!known) return bad_request("A parameter's type {}", known.error().message);
  type = *known;
  const bool plain = std::ranges::all_of(name, [](char c) { return is_ascii_alnum(c) || c == '_'; });
  if (name.empty() || !plain || parse_integer(name.substr(0, 1))) {
    return bad_request("A parameter's name must be a letter or _ and then those or digits, not \"{}\"", name);
  }
  return {};
}

Result<void> Query::validate() {
  text = std::string(without_bom(text));  // a program may send a file as it is
  if (trim(text).empty()) return bad_request("The statement is empty");
  if (text.contains('\0')) return bad_request("The statement holds a NUL character");
  for (const std::string& level : space) {
    if (level.empty() || printable(level) != level) return bad_request("\"{}\" is not a level of a namespace", level);
  }
  // Engines differ on abbreviations and on the sign of an offset.
  const auto is_in_zone = [](char c) { return is_ascii_alnum(c) || std::string_view("/_+-").contains(c); };
  if (time_zone != "UTC" &&
      (!time_zone.contains('/') || time_zone.size() > 64 || !std::ranges::all_of(time_zone, is_in_zone)))
    return bad_request("A time zone is UTC or a name such as Europe/Berlin, not \"{}\"", time_zone);
  if (parameters.size() > max_parameters) return bad_request("A statement takes at most {} parameters", max_parameters);
  std::set<std::string_view> names;
  for (const Parameter& parameter : parameters) {
    if (!names.insert(parameter.name).second) return bad_request("The parameter {} is given twice", parameter.name);
  }
  return {};
}

ShownFault shown(const Error& fault) {
  const auto* found = std::ranges::find(error_codes, fault.kind, [](const auto& code) { return code.first; });
  return {(found != error_codes.end() ? *found : error_codes.front()).second,
          printable_lines(std::string_view(fault.message).substr(0, max_message_bytes))};
}

json::Object to_json(const Error& fault) { return json::write_object(shown(fault)); }

Error fault_in(const json::Value& value) {
  const std::string_view name = value.at("error_code").as_string();
  const auto* found = std::ranges::find(error_codes, name, [](const auto& code) { return code.second; });
  return {found != error_codes.end() ? found->first : ErrorKind::internal,
          std::string(value.at("message").as_string())};
}

Error storage_refusal(Cause cause, std::string_view detail) {
  return {ErrorKind::unprocessable,
          concat("Storage refused a ", cause == Cause::write_refused ? "write. " : "read. ", detail), cause};
}

bool is_harmless(ErrorKind kind) {
  return kind == ErrorKind::bad_request || kind == ErrorKind::forbidden || kind == ErrorKind::not_found ||
         kind == ErrorKind::commit_failed;
}

Result<std::string> parse_type(std::string_view typed) {
  std::string type = to_upper(typed);
  std::erase(type, ' ');
  if (type == "LONG") return "BIGINT";
  if (type == "INTEGER") return "INT";
  if (std::ranges::contains(plain_types, type)) return type;
  constexpr std::string_view start = "DECIMAL(";
  if (type.starts_with(start) && type.ends_with(')')) {
    const auto numbers = split(std::string_view(type).substr(start.size(), type.size() - start.size() - 1), ',');
    const std::int64_t precision = parse_integer(numbers.front()).value_or(0);
    const std::int64_t scale = numbers.size() == 2 ? parse_integer(numbers.back()).value_or(-1) : -1;
    if (precision >= 1 && precision <= 38 && scale >= 0 && scale <= precision) {
      return fmt::format("DECIMAL({},{})", precision, scale);
    }
  }
  return bad_request("must be one of {} or DECIMAL(P,S), not \"{}\"", fmt::join(plain_types, ", "), typed);
}

}  // namespace carbon::sql
