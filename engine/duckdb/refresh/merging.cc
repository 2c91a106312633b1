#include "engine/duckdb/refresh/merging.h"

#include "base/text.h"

namespace carbon::engine::duck {
namespace {

/// SQL about one group, in which `d` has the totals of its changes and `v` is its old row.
struct GroupSql {
  std::vector<std::string> totals{"sum(sign) AS net"};
  std::vector<std::string> keys;
  std::vector<std::string> matches{"true"};
  std::vector<std::string> values;
  std::vector<std::string> doubts{"false"};
  /// That it has rows left, and that it has none.
  std::vector<std::string> proofs{"d.net > 0", "(v.place IS NOT NULL AND d.net = 0)"};
  std::vector<std::string> disproofs{"(v.place IS NULL AND d.net = 0)"};
  std::vector<std::string> differences{"v.place IS NULL"};

  void add(std::size_t at, const sql::Shape::Column& column) {
    using enum sql::Shape::Role;
    const auto sql = [&](std::string_view pattern) { return fmt::format(fmt::runtime(pattern), at, column.type); };
    std::string value = sql("d.c{0}");
    if (column.role == key) {
      keys.push_back(sql("c{0}"));
      totals.push_back(sql("CAST(c{0} AS {1}) AS c{0}"));
      matches.push_back(sql("v.c{0} IS NOT DISTINCT FROM d.c{0}"));
    } else if (column.role == rows || column.role == count) {
      totals.push_back(sql("coalesce(sum(sign) FILTER (c{0} IS NOT NULL), 0) AS n{0}"));
      value = sql("coalesce(v.c{0}, 0) + d.n{0}");
      proofs.push_back(value + " > 0");
      if (column.role == rows) disproofs.push_back(value + " = 0");
    } else if (column.role == sum) {
      totals.push_back(
          sql("coalesce(sum(sign) FILTER (c{0} IS NOT NULL), 0) AS n{0},"
              " CAST(sum(c{0}) FILTER (sign > 0) AS {1}) AS p{0}, CAST(sum(c{0}) FILTER (sign < 0) AS {1}) AS m{0}"));
      const std::string total = sql("(coalesce(v.c{0}, 0) + coalesce(d.p{0}, 0) - coalesce(d.m{0}, 0))");
      value = concat(sql("CASE WHEN v.c{0} IS NOT NULL OR d.n{0} > 0 THEN "), total, " END");
      // To subtract floating-point numbers does not undo adding them. An exact 0 may be a sum of no values.
      const bool is_exact = column.type != "DOUBLE";
      doubts.push_back(is_exact ? concat(sql("(d.n{0} < 0 AND "), total, " = 0)") : sql("d.m{0} IS NOT NULL"));
      if (is_exact) proofs.push_back(total + " <> 0");
    } else {
      const std::string best = column.role == min ? "min" : "max";
      totals.push_back(
          concat(best, sql("(c{0}) FILTER (sign > 0) AS p{0}, "), best, sql("(c{0}) FILTER (sign < 0) AS m{0}")));
      value = concat(column.role == min ? "least" : "greatest", sql("(v.c{0}, CAST(d.p{0} AS {1}))"));
      doubts.push_back(
          concat(sql("coalesce(CAST(d.m{0} AS {1})"), column.role == min ? " <= " : " >= ", value, ", false)"));
    }
    values.push_back(concat("CAST(", value, sql(" AS {1}) AS c{0}")));
    differences.push_back(concat("(", value, sql(") IS DISTINCT FROM v.c{0}")));
  }
};

}  // namespace

std::string touched_groups(const sql::Shape& shape, std::string_view changes, std::string_view view) {
  GroupSql parts;
  for (std::size_t at = 0; at < shape.columns.size(); ++at) {
    if (shape.merges || shape.columns[at].role == sql::Shape::Role::key) parts.add(at, shape.columns[at]);
  }
  const auto any = [](const std::vector<std::string>& tests) { return concat("(", join(tests, " OR "), ")"); };
  // Without keys there is one row, even for no input.
  const std::string is_gone = parts.keys.empty() ? "false" : any(parts.disproofs);
  const std::string is_left = parts.keys.empty() ? "true" : any(parts.proofs);
  const std::string is_in_doubt =
      shape.merges ? concat("NOT ", is_gone, " AND (NOT ", is_left, " OR ", any(parts.doubts), ")") : "true";
  return fmt::format(
      "SELECT {}, v.file, v.place, {} AS is_in_doubt, NOT {} AS stays, {} AS differs"
      " FROM (SELECT {} FROM {} GROUP BY ({})) AS d LEFT JOIN {} AS v ON {}",
      join(parts.values, ", "), is_in_doubt, is_gone, any(parts.differences), join(parts.totals, ", "), changes,
      join(parts.keys, ", "), view, join(parts.matches, " AND "));
}

}  // namespace carbon::engine::duck
