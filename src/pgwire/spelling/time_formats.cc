#include "base/text.h"
#include "pgwire/fault.h"
#include "pgwire/spelling/walk.h"

namespace carbon::pgwire {
namespace {

struct TimePattern {
  std::string_view pattern;
  std::string_view on_duckdb;
  std::string_view on_spark;
  bool has_case = false;  ///< its letter case is that of what it writes
};

/// Each stands before those that it begins with.
constexpr auto time_patterns = std::to_array<TimePattern>({
    {"YYYY", "%Y", "yyyy"},
    {"YY", "%y", "yy"},
    {"FMMonth", "%B", "MMMM", true},
    {"FMDay", "%A", "EEEE", true},
    {"Month", "", ""},
    {"Mon", "%b", "MMM", true},
    {"MM", "%m", "MM"},
    {"DDD", "%j", "DDD"},
    {"DD", "%d", "dd"},
    {"Dy", "%a", "EEE", true},
    {"HH24", "%H", "HH"},
    {"HH12", "%I", "hh"},
    {"HH", "%I", "hh"},
    {"MI", "%M", "mm"},
    {"SSSS", "", ""},
    {"SS", "%S", "ss"},
    {"MS", "%g", "SSS"},
    {"US", "%f", "SSSSSS"},
    {"AM", "%p", "a", true},
    {"PM", "%p", "a", true},
});

/// As `strftime` has it, or as Spark does.
Result<std::string> time_format_for(std::string_view format, bool is_for_spark, bool is_read) {
  std::string spelled;
  std::string plain;
  const auto add_plain = [&] {
    if (!plain.empty()) spelled += is_for_spark ? concat("'", plain, "'") : plain;
    plain.clear();
  };
  for (bool is_quoted = false; !format.empty();) {
    const char first = format.front();
    if (is_quoted || !is_ascii_alnum(first)) {
      is_quoted = is_quoted != (first == '"');
      if (first != '"') plain.append(first == (is_for_spark ? '\'' : '%') ? 2 : 1, first);
      format.remove_prefix(1);
      continue;
    }
    const auto* known = std::ranges::find_if(time_patterns, [&](const TimePattern& each) {
      return each.has_case ? format.starts_with(each.pattern)
                           : equal_ignoring_case(format.substr(0, each.pattern.size()), each.pattern);
    });
    if (known == time_patterns.end() || known->on_duckdb.empty() || (is_read && known->pattern == "YY")) {
      return with_state(state::not_supported,
                        concat("Carbon has no pattern of a time for \"", format.substr(0, 20), "\"; use ",
                               is_for_spark ? "date_format" : "strftime, strptime or format"));
    }
    add_plain();
    spelled += is_for_spark ? known->on_spark : known->on_duckdb;
    format.remove_prefix(known->pattern.size());
  }
  add_plain();
  return spelled;
}

}  // namespace

// Spark has these three functions too.
Result<void> spell_time_format(Walk& walk) {
  const sql::Token& function = walk.call();
  const sql::Token& last = walk.before();
  if (last.kind != sql::Token::Kind::text || !walk.before(2).is(",") ||
      !is_one_of(function, {"to_char", "to_date", "to_timestamp"}))
    return {};
  const bool is_read = !function.is("to_char");
  if (walk.is_on_spark() && last.value().find_first_of("09") != std::string::npos) return {};  // of a number
  CARBON_ASSIGN(const std::string format, time_format_for(last.value(), walk.is_on_spark(), is_read));
  walk.spelling.edits.replace(last, walk.asked.dialect.text(format));
  if (walk.is_on_spark()) return {};
  walk.spelling.edits.replace(function, is_read ? "CAST(strptime" : "strftime");
  if (is_read) walk.replace(0, function.is("to_date") ? ") AS DATE)" : ") AS TIMESTAMPTZ)");
  return {};
}

}  // namespace carbon::pgwire
