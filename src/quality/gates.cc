#include "quality/gates.h"

#include "base/text.h"
#include "quality/query.h"
#include "sql/predicates.h"

namespace carbon::quality {
namespace {

bool is_about_rows(CheckKind kind) {
  using enum CheckKind;
  return std::ranges::contains(std::array{not_null, range, accepted_values, sql}, kind);
}

}  // namespace

Result<Gate> Gate::of(std::string name, OnFailure on_failure, const Rule& rule, const catalog::Columns& columns,
                      const sql::Dialect& dialect) {
  Gate gate{std::move(name), on_failure};
  sql::Composer composer(dialect, sql::Composer::Values::written_out);
  std::map<std::int32_t, std::string> paths;
  for (const std::int32_t id : rule.kind == CheckKind::sql ? std::vector<std::int32_t>() : rule.fields) {
    const catalog::Columns::Column* column = columns.index.find(id);
    if (column == nullptr) return unprocessable("The check {} is about a column that is gone; remove it", gate.name);
    CARBON_ASSIGN(paths[id], composer.path_of(columns.outline.schema, *column));
  }
  if (rule.kind == CheckKind::row_count) {
    const auto bound = [](const std::optional<std::string>& text, std::int64_t open) {
      return text ? value_for({iceberg::TypeKind::int64}, *text).value().integer() : open;
    };
    gate.before = fmt::format("SELECT CASE WHEN count(*) BETWEEN {} AND {} THEN 0 ELSE 1 END FROM ", bound(rule.min, 0),
                              bound(rule.max, INT64_MAX));
  } else if (rule.kind == CheckKind::unique) {
    const std::vector<std::string> key(std::from_range, std::views::values(paths));
    gate.before = "SELECT CAST(coalesce(sum(m - 1), 0) AS BIGINT) FROM (SELECT count(*) AS m FROM ";
    gate.after = concat(" WHERE ", join(key, " IS NOT NULL AND "), " IS NOT NULL GROUP BY ", join(key, ", "), ") AS g");
  } else {
    gate.breach = concat("coalesce(NOT (\n", rule.predicate, "\n), false)");
    if (rule.kind != CheckKind::sql) {
      CARBON_ASSIGN(const access::Condition breach, breach_of(rule, columns.index));
      CARBON_ASSIGN(gate.breach, condition_sql(breach, [&](const access::Condition& leaf, bool negated) {
                      const iceberg::Field& field = *columns.index.find(leaf.field_id)->field;
                      return test_sql(composer, {field.name, paths.at(field.id), field.type}, leaf, negated);
                    }));
    }
    gate.before = "SELECT count(*) FROM ";
    gate.after = " WHERE " + gate.breach;
  }
  return gate;
}

std::string Gate::failures_in(std::string_view relation) const { return concat(before, relation, " AS t", after); }

Result<void> check_effect(CheckKind kind, OnFailure on_failure) {
  if (on_failure == OnFailure::warn || is_about_rows(kind)) return {};
  if (on_failure == OnFailure::set_aside)
    return bad_request("A {} check is not about single rows, so it cannot set any aside", check_kinds[kind]);
  if (kind == CheckKind::unique || kind == CheckKind::row_count) return {};
  return bad_request("A {} check is not about the view's rows alone, so it can only warn", check_kinds[kind]);
}

}  // namespace carbon::quality
