#pragma once

#include "base/message.h"
#include "ontology/scopes.h"

namespace carbon::ontology {

struct Group {
  std::string property;
  std::string bucket;

  static json::About about() {
    return {.defaults = "bucket", .notes = {{"bucket", "hour, day, week, month, quarter or year"}}};
  }
};

struct Metric {
  std::string function;
  std::optional<std::string> property;
  std::optional<std::string> name;

  static json::About about() { return {.notes = {{"function", "count, sum, average, min, max or distinct"}}}; }
};

/// Groups and metrics over the objects of a scope. A metric behind a link takes each object there once in each group,
/// however many of the scope's lead to it.
class Aggregation {
 public:
  explicit Aggregation(Scope& scope) : scope_(scope) {}

  /// Takes a Group or a property's name, and gives the name of its column. All groups come before any metric.
  Result<std::string> add_group(const json::Value& item);

  /// Gives the name of its column.
  Result<std::string> add_metric(const Metric& metric);

  /// A SELECT of them all, as `c0`, `c1` and so on. `from` and `condition` give one row for each object of the scope.
  std::string sql(std::string_view from, std::string_view condition) const;

 private:
  /// Has the expression worked out for each row, and gives its name.
  std::string input(const std::string& expression);
  /// The value in one row for each object that has it and each group, and null in the others.
  std::string once(const Scope::Value& value);

  Scope& scope_;
  std::vector<std::string> inputs_;
  std::vector<std::string> groups_;  ///< as expressions on the scope
  std::vector<std::string> outputs_;
};

}  // namespace carbon::ontology
