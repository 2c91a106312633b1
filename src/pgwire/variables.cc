#include "pgwire/variables.h"

#include "base/text.h"
#include "pgwire/fault.h"
#include "sql/reader.h"

namespace carbon::pgwire {
namespace {

constexpr std::size_t max_variables = 200;
constexpr std::size_t max_variable_bytes = 1024;

/// Gives the value to keep, or nothing if it is refused.
using Check = std::optional<std::string> (*)(std::string_view value);

std::optional<std::string> any_text(std::string_view value) { return std::string(value); }

std::optional<std::string> on_or_off(std::string_view value) {
  const std::string word = to_lower(value);
  if (word == "on" || word == "true" || word == "yes" || word == "1") return "on";
  return word == "off" || word == "false" || word == "no" || word == "0" ? std::optional("off") : std::nullopt;
}

std::optional<std::string> only_on(std::string_view value) {
  return on_or_off(value) == "on" ? std::optional("on") : std::nullopt;
}
std::optional<std::string> only_hex(std::string_view value) {
  return to_lower(value) == "hex" ? std::optional("hex") : std::nullopt;
}

std::optional<std::string> an_encoding(std::string_view value) {
  std::string name = to_upper(value);
  std::erase_if(name, std::not_fn(is_ascii_alnum));
  if (name == "SQLASCII") return "SQL_ASCII";  // which asks for no conversion
  return name == "UTF8" || name == "UNICODE" ? std::optional("UTF8") : std::nullopt;
}

std::optional<std::string> a_date_style(std::string_view value) {
  for (const std::string_view part : split(value, ',')) {
    if (!std::ranges::contains(std::array{"ISO", "MDY", "DMY", "YMD", "US"}, to_upper(trim(part)))) return std::nullopt;
  }
  return "ISO, MDY";
}

std::optional<std::string> an_interval_style(std::string_view value) {
  std::string style = to_lower(value);
  return style == "postgres" || style == "iso_8601" ? std::optional(style) : std::nullopt;
}

std::optional<std::string> an_isolation(std::string_view value) {
  std::string level = to_lower(value);
  return level == "read committed" || level == "read uncommitted" || level == "repeatable read" ? std::optional(level)
                                                                                                : std::nullopt;
}

std::optional<std::string> a_duration(std::string_view value) {
  const std::size_t digits = std::min(value.find_first_not_of("0123456789"), value.size());
  static const std::map<std::string_view, std::int64_t> units{
      {"", 1}, {"ms", 1}, {"s", 1000}, {"min", 60'000}, {"h", 3'600'000}};
  const auto unit = units.find(trim(value.substr(digits)));
  const std::optional<std::int64_t> count = parse_integer(value.substr(0, digits));
  if (!count || *count > INT32_MAX || unit == units.end()) return std::nullopt;
  return *count == 0 ? "0" : fmt::format("{}ms", *count * unit->second);
}

/// By a name that the SQL door takes. pgjdbc writes an offset as POSIX does, with hours west of Greenwich.
std::optional<std::string> a_zone(std::string_view value) {
  std::string name(value);
  if (name.starts_with("GMT") && name.size() == 9 && name.ends_with(":00"))
    name = fmt::format("Etc/GMT{}{}", name[3], parse_integer(name.substr(4, 2)).value_or(99));
  const std::chrono::tzdb& zones = std::chrono::get_tzdb();
  const auto is_it = [&](const auto& known) { return equal_ignoring_case(known.name(), name); };
  if (const auto link = std::ranges::find_if(zones.links, is_it); link != zones.links.end())
    name = link->name().contains('/') && !link->target().starts_with("Etc/") ? link->name() : link->target();
  else if (const auto zone = std::ranges::find_if(zones.zones, is_it); zone != zones.zones.end())
    name = zone->name();
  else
    return std::nullopt;
  if (name == "Etc/UTC" || name == "Etc/GMT") return "UTC";
  return name.contains('/') ? std::optional(name) : std::nullopt;
}

struct Variable {
  std::string_view name;
  std::string_view initial;
  Check check = nullptr;  ///< null if it is fixed
  std::string_view takes;
  bool is_reported = false;
};

constexpr std::string_view levels = "read committed or repeatable read";
constexpr auto variables = std::to_array<Variable>({
    {"DateStyle", "ISO, MDY", a_date_style, "ISO", true},
    {"IntervalStyle", "postgres", an_interval_style, "postgres or iso_8601", true},
    {"TimeZone", "UTC", a_zone, "UTC or a name such as Europe/Berlin", true},
    {"application_name", "", any_text, "", true},
    {"bytea_output", "hex", only_hex, "hex"},
    {"client_encoding", "UTF8", an_encoding, "UTF8", true},
    {"client_min_messages", "notice", any_text},
    {"default_table_access_method", "iceberg"},
    {"default_transaction_isolation", "read committed", an_isolation, levels},
    {"default_transaction_read_only", "off", on_or_off, "on or off", true},
    {"extra_float_digits", "1", any_text},
    {"in_hot_standby", "off", nullptr, "", true},
    {"integer_datetimes", "on", nullptr, "", true},
    {"is_superuser", "off", nullptr, "", true},
    {"jit", "off", any_text},
    {"lc_collate", "C"},
    {"lc_ctype", "C"},
    {"max_identifier_length", "255"},
    {"max_index_keys", "32"},
    {"role", "none"},
    {"search_path", "public", any_text, "", true},
    {"server_encoding", "UTF8", nullptr, "", true},
    {"server_version", "16.0 (Carbon)", nullptr, "", true},
    {"server_version_num", "160000"},
    {"session_authorization", "", nullptr, "", true},
    {"standard_conforming_strings", "on", only_on, "on", true},
    {"statement_timeout", "0", a_duration, "milliseconds, or a time such as 30s"},
    {"transaction_isolation", "read committed", an_isolation, levels},
    {"transaction_read_only", "off", on_or_off, "on or off"},
});

const Variable* variable_named(std::string_view name) {
  const auto* found =
      std::ranges::find_if(variables, [&](const Variable& each) { return equal_ignoring_case(each.name, name); });
  return found != variables.end() ? found : nullptr;
}

/// These tune what Carbon does not have. A name with a dot is an application's own.
bool does_nothing(std::string_view name) {
  return name.starts_with("enable_") || name.starts_with("lc_") || name.starts_with("log_") ||
         name.starts_with("tcp_") || name.ends_with("_timeout") || name.ends_with("_mem") || name.contains('.') ||
         std::ranges::contains(
             std::array{"check_function_bodies", "default_transaction_deferrable", "escape_string_warning", "geqo",
                        "max_parallel_workers_per_gather", "plan_cache_mode", "row_security", "ssl_renegotiation_limit",
                        "synchronize_seqscans", "synchronous_commit", "xmloption"},
             name);
}

}  // namespace

Variables::Variables(const std::string& user) {
  for (const Variable& variable : variables) values_.emplace(variable.name, variable.initial);
  values_["session_authorization"] = user;
}

Result<void> Variables::set(std::string_view name, std::string value) {
  if (value.size() > max_variable_bytes || name.size() > max_variable_bytes ||
      (values_.size() >= max_variables && find(name) == nullptr))
    return too_large("A connection has at most {} settings of {} bytes", max_variables, max_variable_bytes);
  if (value != printable(value)) return with_state(state::bad_value, "A setting cannot have a control character");
  const Variable* known = variable_named(name);
  if (known == nullptr) {
    if (!does_nothing(to_lower(name))) return with_state(state::no_setting, concat("There is no setting ", name));
    values_[to_lower(name)] = std::move(value);
    return {};
  }
  std::string& kept = values_.at(std::string(known->name));
  if (value == kept) return {};
  if (known->check == nullptr)
    return with_state(state::not_supported, concat("The setting ", known->name, " cannot be changed"));
  const std::optional<std::string> taken = known->check(value);
  if (!taken)
    return with_state(state::bad_value,
                      concat("On Carbon ", known->name, " is ", known->takes, ", and cannot be \"", value, "\""));
  kept = *taken;
  if (known->name == "TimeZone") zone_ = kept == "UTC" ? nullptr : std::chrono::locate_zone(kept);
  return {};
}

const std::pair<const std::string, std::string>* Variables::find(std::string_view name) const {
  const Variable* known = variable_named(name);
  const auto found = values_.find(known != nullptr ? std::string(known->name) : to_lower(name));
  return found != values_.end() ? &*found : nullptr;
}

bool Variables::is_reported(std::string_view name) {
  const Variable* known = variable_named(name);
  return known != nullptr && known->is_reported;
}

std::vector<std::string> Variables::schema() const {
  sql::Reader reader(values_.at("search_path"), sql::duckdb_dialect);
  for (auto name = reader.name(""); name; name = reader.take(",") ? reader.name("") : bad_request("")) {
    std::string dotted = join(name->path(), ".");
    if (dotted == "$user" || dotted.starts_with("pg_")) continue;
    const std::vector<std::string_view> parts = split(dotted, '.');
    return {parts.begin(), parts.end()};
  }
  return {};
}

std::chrono::milliseconds Variables::statement_timeout() const {
  return std::chrono::milliseconds(parse_integer(split(values_.at("statement_timeout"), 'm').front()).value());
}

}  // namespace carbon::pgwire
