#include "ontology/aggregation.h"

#include <algorithm>

#include "base/codec.h"
#include "base/text.h"

namespace carbon::ontology {
namespace {

using iceberg::TypeKind;

bool is_number(TypeKind kind) {
  using enum TypeKind;
  return std::ranges::contains(std::array{int32, int64, float32, float64, decimal}, kind);
}

Result<Scope::Value> group_in(Scope& scope, const json::Value& item) {
  if (item.is_string()) return scope.value_at(item.get_string());
  CARBON_ASSIGN(const Group group, json::read<Group>(item, "an item of group_by"));
  CARBON_ASSIGN(Scope::Value value, scope.value_at(group.property));
  const std::string unit = to_lower(group.bucket);
  if (unit.empty()) return value;
  const std::vector<std::string> units{"hour", "day", "week", "month", "quarter", "year"};
  if (!std::ranges::contains(units, unit))
    return bad_request("There is no bucket \"{}\"{}", unit, choices(unit, units));
  if (iceberg::units_per_day(value.type.kind) == 0 && (value.type.kind != TypeKind::date || unit == "hour"))
    return bad_request("{} is a {}, which has no {}; leave the bucket out", value.name, name_of(value.type), unit);
  const std::string start = fmt::format("date_trunc('{}', {})", unit, value.sql);
  const std::string hour_type = scope.draft().sql.dialect().timestamp_type();
  const bool has_zone = value.type.kind == TypeKind::timestamptz || value.type.kind == TypeKind::timestamptz_ns;
  return Scope::Value{
      concat(value.name, "_", unit),
      unit == "hour" && has_zone ? start : concat("CAST(", start, " AS ", unit == "hour" ? hour_type : "DATE", ")")};
}

/// Each has the same type on both engines.
Result<std::string> metric_sql(const std::string& function, const Scope::Value& value, const std::string& input) {
  const TypeKind kind = value.type.kind;
  if (function == "count") return concat("count(", input, ")");
  if (function == "distinct") return concat("count(DISTINCT ", input, ")");
  if (function == "min" || function == "max") return concat(function, "(", input, ")");
  if (!is_number(kind))
    return bad_request("{} needs a number, and {} is a {}", function, value.name, name_of(value.type));
  if (function == "average") return concat("avg(CAST(", input, " AS DOUBLE))");
  const bool is_whole = kind == TypeKind::int32 || kind == TypeKind::int64;
  return is_whole ? concat("CAST(sum(", input, ") AS BIGINT)") : concat("sum(", input, ")");
}

}  // namespace

std::string Aggregation::input(const std::string& expression) {
  const auto place = static_cast<std::size_t>(std::ranges::find(inputs_, expression) - inputs_.begin());
  if (place == inputs_.size()) inputs_.push_back(expression);
  return fmt::format("i{}", place);
}

std::string Aggregation::once(const Scope::Value& value) {
  if (value.identity.empty()) return input(value.sql);
  std::vector<std::string> partition = groups_;
  partition.insert(partition.end(), value.identity.begin(), value.identity.end());
  // Any row will do, but Spark asks for an order.
  const std::string place =
      input(fmt::format("row_number() OVER (PARTITION BY {} ORDER BY {})", join(partition, ", "), partition.back()));
  return fmt::format("CASE WHEN {} = 1 THEN {} END", place, input(value.sql));
}

Result<std::string> Aggregation::add_group(const json::Value& item) {
  CARBON_ASSIGN(const Scope::Value value, group_in(scope_, item));
  groups_.push_back(value.sql);
  outputs_.push_back(input(value.sql));
  return value.name;
}

Result<std::string> Aggregation::add_metric(const Metric& metric) {
  std::string function = to_lower(metric.function);
  if (function == "avg") function = "average";
  const std::vector<std::string> functions{"count", "sum", "average", "min", "max", "distinct"};
  if (!std::ranges::contains(functions, function))
    return bad_request("There is no function \"{}\"{}", function, choices(function, functions));
  const std::optional<std::string>& name = metric.name;
  if (name && !is_plain_name(*name)) return bad_request("A metric's name is a letter, and then letters, digits and _");
  if (function == "count" && !metric.property) {
    outputs_.emplace_back("count(*)");
    return name.value_or("count");
  }
  if (!metric.property) return bad_request(R"(Missing field "property" in a metric)");
  CARBON_ASSIGN(const Scope::Value value, scope_.value_at(*metric.property));
  const bool ignores_repeats = function == "min" || function == "max" || function == "distinct";
  CARBON_ASSIGN(outputs_.emplace_back(), metric_sql(function, value, ignores_repeats ? input(value.sql) : once(value)));
  return name.value_or(concat(function, "_", value.name));
}

std::string Aggregation::sql(std::string_view from, std::string_view condition) const {
  const std::string grouped = join(std::span(outputs_).first(groups_.size()), ", ");
  return fmt::format("SELECT {} FROM (SELECT {} FROM {} WHERE {}) AS inputs{}", numbered(outputs_, "c"),
                     inputs_.empty() ? "1" : numbered(inputs_, "i"), from, condition,
                     groups_.empty() ? "" : " GROUP BY " + grouped);
}

}  // namespace carbon::ontology
