#include "engine/duckdb/parameters.h"

#include <algorithm>
#include <map>

#include "engine/parameters.h"

namespace carbon::engine::duck {
namespace {

std::string_view type_in_duckdb(std::string_view type) {
  if (type == "TIMESTAMP") return "TIMESTAMPTZ";
  return type == "TIMESTAMP_NTZ" ? "TIMESTAMP" : type;
}

}  // namespace

Result<Numbered> number_parameters(Text& text, std::vector<sql::Parameter> parameters) {
  std::map<std::string_view, const sql::Parameter*> by_name;
  for (sql::Parameter& parameter : parameters) {
    // DuckDB's own casts would round, and know other forms.
    CARBON_ASSIGN(parameter.value, parameter_text(parameter));
    by_name.emplace(parameter.name, &parameter);
  }
  Numbered numbered;
  std::map<std::string_view, std::size_t> numbers;
  for (const Text::Marker& marker : text.markers()) {
    const auto given = by_name.find(marker.name);
    if (given == by_name.end()) {
      numbered.unbound = numbered.unbound.value_or(marker);
      continue;
    }
    const auto [number, is_new] = numbers.try_emplace(given->first, numbers.size() + 1);
    const sql::Parameter& parameter = *given->second;
    if (is_new) {
      numbered.names.push_back(parameter.name);
      numbered.values.push_back(parameter.value);
    }
    text.edits.replace(marker.start, marker.end,
                       parameter.type == sql::unknown_type
                           ? fmt::format("(${})", number->second)
                           : fmt::format("(CAST(${}::VARCHAR AS {}))", number->second, type_in_duckdb(parameter.type)));
  }
  return numbered;
}

}  // namespace carbon::engine::duck
