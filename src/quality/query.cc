#include "quality/query.h"

#include <algorithm>

#include "base/text.h"
#include "sql/composer.h"
#include "sql/predicates.h"

namespace carbon::quality {
namespace {

using access::Condition;
using access::Test;
using Strings = std::vector<std::string>;

/// `pattern` for each of the columns c0, c1 and so on.
std::string for_each_column(std::size_t count, std::string_view pattern, std::string_view separator) {
  Strings parts;
  for (std::size_t at = 0; at < count; ++at) parts.push_back(fmt::format(fmt::runtime(pattern), at));
  return join(parts, separator);
}

class Writer {
 public:
  Writer(const Rule& rule, const catalog::Tenant& tenant, sql::Composer composer)
      : rule_(rule), tenant_(tenant), sql_(std::move(composer)) {}

  Result<sql::Query> write(const Subject& subject, const Subject* parent) && {
    CARBON_ASSIGN(const std::string rows, rows_of(subject, rule_.fields, rule_.names));
    const std::size_t count = rule_.fields.size();
    const std::string present = for_each_column(count, "t.c{0} IS NOT NULL", " AND ");
    std::string breach = "true";
    switch (rule_.kind) {
      case CheckKind::unique:
        return std::move(sql_).finish(fmt::format(
            "SELECT CAST(coalesce(sum(m - 1), 0) AS BIGINT) AS n FROM (SELECT count(*) AS m FROM {} AS t WHERE {} "
            "GROUP BY {}) AS g",
            rows, present, for_each_column(count, "c{0}", ", ")));
      case CheckKind::not_null:
      case CheckKind::range:
      case CheckKind::accepted_values: {
        CARBON_ASSIGN(breach, breach_sql(subject));
        break;
      }
      case CheckKind::references: {
        CARBON_ASSIGN(const std::string keys, rows_of(*parent, rule_.parent_fields, {}));
        breach = fmt::format("{} AND NOT EXISTS (SELECT 1 FROM {} AS p WHERE {})", present, keys,
                             for_each_column(count, "p.c{0} = t.c{0}", " AND "));
        break;
      }
      case CheckKind::sql: breach = concat("NOT (\n", rule_.predicate, "\n)"); break;
      default: break;
    }
    return std::move(sql_).finish(fmt::format("SELECT count(*) AS n FROM {} AS t WHERE {}", rows, breach));
  }

 private:
  /// A predicate can reach columns without naming them, as by a star.
  Strings unbound_columns(const Subject& subject) const {
    Strings found;
    for (const iceberg::Field& field : subject.metadata->current_schema().fields) {
      const auto is_its_name = [&](const std::string& name) { return equal_ignoring_case(name, field.name); };
      if (std::ranges::contains(rule_.fields, field.id) || std::ranges::any_of(rule_.names, is_its_name)) continue;
      if (auto path = sql_.path_of(subject.metadata->current_schema(), *subject.schema.find(field.id)))
        found.push_back(*std::move(path));
    }
    return found;
  }

  /// The fields under their `names`, or else as c0, c1 and so on. A predicate may not need all that it was bound to.
  Result<std::string> rows_of(const Subject& subject, const std::vector<std::int32_t>& ids,
                              const Strings& names) const {
    if (names.empty()) CARBON_TRY(subject.columns(ids));
    Strings selected;
    for (std::size_t at = 0; at < ids.size(); ++at) {
      const Subject::Column* column = subject.schema.find(ids[at]);
      if (column == nullptr) continue;
      CARBON_ASSIGN(const std::string path, sql_.path_of(subject.metadata->current_schema(), *column));
      selected.push_back(concat(path, " AS ", names.empty() ? fmt::format("c{}", at) : sql_.quoted(names[at])));
    }
    if (rule_.kind == CheckKind::sql) selected.append_range(unbound_columns(subject));
    std::string table = sql_.table(tenant_, subject.table->id);
    if (is_pinned(subject)) table += " " + sql_.dialect().at_snapshot(subject.table->facts.snapshot_id.value());
    return concat("(SELECT ", selected.empty() ? "1 AS one" : join(selected, ", "), " FROM ", table, ")");
  }

  Result<std::string> breach_sql(const Subject& subject) {
    CARBON_ASSIGN(const Condition breach, breach_of(rule_, subject.schema));
    return condition_sql(breach, [&](const Condition& leaf, bool negated) {
      const iceberg::Field& field = *subject.schema.find(leaf.field_id)->field;
      const auto place = std::ranges::find(rule_.fields, field.id) - rule_.fields.begin();
      return test_sql(sql_, {field.name, fmt::format("c{}", place), field.type}, leaf, negated);
    });
  }

  const Rule& rule_;
  const catalog::Tenant& tenant_;
  sql::Composer sql_;
};

}  // namespace

Result<Condition> breach_of(const Rule& rule, const iceberg::SchemaIndex& schema) {
  std::vector<Condition> ways;
  if (rule.kind == CheckKind::not_null) {
    for (const std::int32_t id : rule.fields) ways.push_back({.test = Test::is_null, .field_id = id});
    return Condition::join(Test::any, std::move(ways));
  }
  const iceberg::Field& field = *schema.find(rule.fields.front())->field;
  const auto add = [&](Test test, const Strings& texts = {}) -> Result<void> {
    Condition& leaf = ways.emplace_back(Condition{.test = test, .field_id = field.id});
    for (const std::string& text : texts) {
      CARBON_TRY(value_for(field.type, text));
      leaf.operands.push_back(access::Operand::literal(json::Value(text)));
    }
    return {};
  };
  if (rule.kind == CheckKind::accepted_values) {
    CARBON_TRY(add(Test::not_null));
    CARBON_TRY(add(Test::not_in, rule.values));
    return Condition::join(Test::all, std::move(ways));
  }
  if (rule.min) CARBON_TRY(add(Test::lt, {*rule.min}));
  if (rule.max) CARBON_TRY(add(Test::gt, {*rule.max}));
  if (is_floating(field.type.kind)) CARBON_TRY(add(Test::is_nan));
  return Condition::join(Test::any, std::move(ways));
}

bool is_pinned(const Subject& subject) {
  const iceberg::Snapshot* snapshot = subject.metadata->current_snapshot();
  return snapshot != nullptr && snapshot->id > 0 && snapshot->schema_id == subject.metadata->current_schema_id;
}

Result<sql::Query> query_for(const Rule& rule, const catalog::Tenant& tenant, const Subject& subject,
                             const Subject* parent) {
  CARBON_ASSIGN(sql::Composer composer, sql::Composer::of(tenant));
  return Writer(rule, tenant, std::move(composer)).write(subject, parent);
}

}  // namespace carbon::quality
