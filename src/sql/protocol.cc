#include "sql/protocol.h"

#include <fmt/ranges.h>

#include <algorithm>

#include "base/text.h"

namespace carbon::sql {
namespace {

constexpr std::size_t max_parameters = 1000;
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
});

constexpr auto plain_types =
    std::to_array<std::string_view>({"STRING", "BOOLEAN", "TINYINT", "SMALLINT", "INT", "BIGINT", "FLOAT", "DOUBLE",
                                     "DATE", "TIMESTAMP", "TIMESTAMP_NTZ"});

/// It goes into SQL, so it is made anew from what was understood.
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
  return bad_request("A parameter's type must be one of {} or DECIMAL(P,S), not \"{}\"", fmt::join(plain_types, ", "),
                     typed);
}

Result<Parameter> parse_parameter(const json::Value& value) {
  CARBON_ASSIGN(const json::Fields fields, json::Fields::of(value, "a parameter"));
  CARBON_TRY(fields.allow_only({"name", "value", "type"}));
  Parameter parameter;
  CARBON_ASSIGN(parameter.name, fields.required<std::string>("name"));
  CARBON_ASSIGN(parameter.value, fields.optional<std::string>("value"));
  CARBON_ASSIGN(parameter.type, fields.value_or<std::string>("type", "STRING").and_then(parse_type));
  const std::string& name = parameter.name;
  const bool plain = std::ranges::all_of(name, [](char c) { return is_ascii_alnum(c) || c == '_'; });
  if (name.empty() || !plain || parse_integer(name.substr(0, 1))) {
    return bad_request("A parameter's name must be a letter or _ and then those or digits, not \"{}\"", name);
  }
  return parameter;
}

Result<std::vector<Parameter>> parse_parameters(const json::Array& given) {
  if (given.size() > max_parameters) return bad_request("A statement takes at most {} parameters", max_parameters);
  std::vector<Parameter> parameters;
  for (const json::Value& value : given) {
    CARBON_ASSIGN(Parameter parameter, parse_parameter(value));
    if (std::ranges::contains(parameters, parameter.name, &Parameter::name)) {
      return bad_request("The parameter {} is given twice", parameter.name);
    }
    parameters.push_back(std::move(parameter));
  }
  return parameters;
}

/// A list of levels, or one text with dots between them.
Result<std::vector<std::string>> parse_space(const json::Fields& fields) {
  const json::Value* given = fields.find("namespace");
  if (given == nullptr || !given->is_string()) return fields.value_or<std::vector<std::string>>("namespace");
  if (given->get_string().empty()) return std::vector<std::string>();
  const std::vector<std::string_view> levels = split(given->get_string(), '.');
  return std::vector<std::string>(levels.begin(), levels.end());
}

}  // namespace

json::Object to_json(const SessionSetup& setup) {
  return {{"engine", setup.engine},
          {"probe", setup.probe},
          {"catalog_url", setup.catalog_url},
          {"resolve_url", setup.resolve_url},
          {"foreign_url", setup.foreign_url},
          {"warehouse", setup.warehouse},
          {"token", setup.token},
          {"user", setup.user},
          {"bucket", setup.bucket},
          {"storage_url", setup.storage_url},
          {"spark_url", setup.spark_url},
          {"spark_session", setup.spark_session},
          {"spill_folder", setup.spill_folder},
          {"spill_reserve_bytes", setup.spill_reserve_bytes},
          {"memory_bytes", setup.memory_bytes},
          {"max_manifest_bytes", setup.max_manifest_bytes},
          {"confined", setup.confined},
          {"maintains", setup.maintains}};
}

SessionSetup session_setup_in(const json::Value& message) {
  const auto text = [&](std::string_view key) { return std::string(message.at(key).as_string()); };
  return {.engine = text("engine"),
          .probe = message.at("probe").as_bool(),
          .catalog_url = text("catalog_url"),
          .resolve_url = text("resolve_url"),
          .foreign_url = text("foreign_url"),
          .warehouse = text("warehouse"),
          .token = text("token"),
          .user = text("user"),
          .bucket = text("bucket"),
          .storage_url = text("storage_url"),
          .spark_url = text("spark_url"),
          .spark_session = text("spark_session"),
          .spill_folder = text("spill_folder"),
          .spill_reserve_bytes = message.at("spill_reserve_bytes").to_number<std::uint64_t>(),
          .memory_bytes = message.at("memory_bytes").as_int64(),
          .max_manifest_bytes = message.at("max_manifest_bytes").to_number<std::size_t>(),
          .confined = message.at("confined").as_bool(),
          .maintains = message.at("maintains").as_bool()};
}

json::Object to_json(const Query& query) {
  json::Array parameters;
  for (const auto& [name, value, type] : query.parameters) {
    parameters.emplace_back(json::Object{{"name", name}, {"value", json::nullable(value)}, {"type", type}});
  }
  return {{"statement", query.text},
          {"namespace", json::to_array(query.space)},
          {"parameters", parameters},
          {"row_limit", query.row_limit},
          {"format", format_names[query.format]},
          {"connections", json::to_array(query.connections)},
          {"pruning", query.prunes}};
}

Result<Query> parse_query(const json::Fields& fields) {
  Query query;
  CARBON_ASSIGN(const std::string text, fields.required<std::string>("statement"));
  query.text = without_bom(text);
  if (trim(query.text).empty()) return bad_request("The statement is empty");
  if (query.text.contains('\0')) return bad_request("The statement holds a NUL character");
  CARBON_ASSIGN(query.space, parse_space(fields));
  for (const std::string& level : query.space) {
    if (level.empty() || printable(level) != level) return bad_request("\"{}\" is not a level of a namespace", level);
  }
  CARBON_ASSIGN(const json::Array* const parameters, fields.value_or<const json::Array*>("parameters"));
  if (parameters != nullptr) {
    CARBON_ASSIGN(query.parameters, parse_parameters(*parameters));
  }
  CARBON_ASSIGN(query.row_limit, fields.value_or("row_limit", query.row_limit));
  if (query.row_limit < 0) return bad_request("row_limit cannot be below 0");
  CARBON_ASSIGN(const std::string format, fields.value_or<std::string>("format", "JSON_ARRAY"));
  const std::optional<Format> known = format_names.parse(to_upper(format));
  if (!known) return bad_request("format must be one of {}, not \"{}\"", fmt::join(format_names.names, ", "), format);
  query.format = *known;
  CARBON_ASSIGN(query.connections, fields.value_or<std::vector<std::string>>("connections"));
  CARBON_ASSIGN(query.prunes, fields.value_or("pruning", true));
  return query;
}

json::Object to_json(const Error& fault) {
  const auto* found = std::ranges::find(error_codes, fault.kind, [](const auto& code) { return code.first; });
  return {{"error_code", (found != error_codes.end() ? *found : error_codes.front()).second},
          {"message", printable_lines(std::string_view(fault.message).substr(0, max_message_bytes))}};
}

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

}  // namespace carbon::sql
