#include "policies/statement.h"

#include <ranges>

#include "base/text.h"
#include "iceberg/scan/value.h"
#include "sql/composer.h"
#include "sql/restricted.h"
#include "sql/type_names.h"
#include "tenancy/table_id.h"

namespace carbon::policies {
namespace {

/// Over a table with the alias `t`.
struct Selected {
  std::vector<std::string> values;
  std::string filter;
};

Result<Selected> selected(const BuildSql& build, sql::Composer& composer) {
  CARBON_ASSIGN(const iceberg::SchemaIndex index, iceberg::SchemaIndex::of(build.schema));
  const sql::RestrictedSql source(composer, build.schema, index, "t");
  const auto lookup_sql = [&](const access::Condition& leaf, const std::string& column) -> Result<std::string> {
    const iceberg::Schema& schema = build.mappings.at(leaf.lookup->table);
    CARBON_ASSIGN(const iceberg::SchemaIndex columns, iceberg::SchemaIndex::of(schema));
    const sql::RestrictedSql mapping(composer, schema, columns, "m");
    CARBON_ASSIGN(const std::string value, mapping.column(leaf.lookup->field_id));
    CARBON_ASSIGN(const std::string where, mapping.filter(leaf.lookup->where));
    return fmt::format("{} IN (SELECT {} FROM {}.{} AS m WHERE {})", column, value, build_namespace,
                       tenancy::table_id_text(leaf.lookup->table), where);
  };
  Selected parts;
  for (const iceberg::Field& field : build.schema.fields) {
    CARBON_ASSIGN(parts.values.emplace_back(), source.masked(field, build.restriction, build.hash_key));
  }
  CARBON_ASSIGN(parts.filter, source.filter(build.restriction.filter, lookup_sql));
  return parts;
}

/// To SQL -0 equals 0, in a list or a struct too. Their texts differ.
bool is_compared_as_text(const iceberg::Type& type) {
  return is_floating(type.kind) || std::ranges::any_of(type.fields, is_compared_as_text, &iceberg::Field::type);
}

/// Tests of which exactly one holds for a row `o` and its equal in `net`. A join skips files and row groups only by a
/// plain
/// `=`, so that is tried on the first column that is fit for it, which is mostly a key.
std::vector<std::string> ways_to_match(const iceberg::Schema& schema, const access::Restriction& restriction,
                                       const sql::Composer& composer) {
  const auto key = std::ranges::find_if(schema.fields, [&](const iceberg::Field& field) {
    return !field.type.is_nested() && !is_floating(field.type.kind) && !restriction.masks.contains(field.id);
  });
  if (key == schema.fields.end()) return {"true"};
  return {fmt::format("o.{} = net.c{}", composer.quoted(key->name), key->id),
          fmt::format("o.{} IS NULL AND net.c{} IS NULL", composer.quoted(key->name), key->id)};
}

}  // namespace

Result<sql::Query> BuildSql::append(const sql::Dialect& dialect) const {
  sql::Composer composer(dialect);
  CARBON_ASSIGN(const Selected parts, selected(*this, composer));
  return std::move(composer).finish(fmt::format("INSERT INTO {0}.{1} SELECT {2} FROM {0}.{3} AS t WHERE {4}",
                                                build_namespace, target_name, join(parts.values, ", "), source_name,
                                                parts.filter));
}

// A projection says nothing of where in the source a row came from, since that would count the hidden ones. So rows go
// by their values: `net` has each that has changed, and by how many copies. Equal rows cannot be told apart, so any
// will do.
Result<sql::Query> BuildSql::catch_up(std::int64_t since) const {
  sql::Composer composer(sql::duckdb_dialect);
  CARBON_ASSIGN(const Selected parts, selected(*this, composer));
  std::vector<std::string> values;
  std::vector<std::string> names;
  std::vector<std::string> matches;
  for (const auto& [field, value] : std::views::zip(schema.fields, parts.values)) {
    const std::string name = names.emplace_back(fmt::format("c{}", field.id));
    const std::string typed = fmt::format("CAST({} AS {})", value, sql::type_name(field.type));
    values.push_back(concat(typed, " AS ", name));
    if (is_compared_as_text(field.type)) values.push_back(fmt::format("CAST({} AS VARCHAR) AS {}_text", typed, name));
    matches.push_back(
        is_compared_as_text(field.type)
            ? fmt::format("CAST(o.{} AS VARCHAR) IS NOT DISTINCT FROM net.{}_text", composer.quoted(field.name), name)
            : fmt::format("o.{} IS NOT DISTINCT FROM net.{}", composer.quoted(field.name), name));
  }
  const auto side = [&](std::string_view change, int sign) {
    return fmt::format("SELECT {}, {} AS copies FROM {}.{} AS t AT (VERSION => '{} since {}') WHERE {}",
                       join(values, ", "), sign, build_namespace, source_name, change, since, parts.filter);
  };
  const std::string net = fmt::format(
      "SELECT * EXCLUDE (copies), CAST(sum(copies) AS BIGINT) AS copies FROM ({} UNION ALL {}) GROUP BY ALL",
      side("added", 1), side("removed", -1));
  const std::string target = concat(build_namespace, ".", target_name);
  std::vector<std::string> found;
  for (const std::string& test : ways_to_match(schema, restriction, composer)) {
    found.push_back(
        fmt::format("SELECT o._carbon_file AS file, o._pos AS place, number, copies FROM {} AS o JOIN net ON {} AND {}",
                    target, test, join(matches, " AND ")));
  }
  sql::Query query = std::move(composer).finish(
      fmt::format("BEGIN ATOMIC DELETE FROM {0} AS d USING ("
                  "WITH net AS MATERIALIZED (SELECT *, row_number() OVER () AS number FROM ({1}) WHERE copies < 0)"
                  " FROM ({2}) QUALIFY row_number() OVER (PARTITION BY number) <= -copies) AS gone"
                  " WHERE d._carbon_file = gone.file AND d._pos = gone.place;"
                  " INSERT INTO {0} SELECT {3} FROM (SELECT *, unnest(range(copies)) FROM ({1}) WHERE copies > 0); END",
                  target, net, join(found, " UNION ALL "), join(names, ", ")));
  query.purpose = sql::Purpose::catch_up;
  return query;
}

bool can_catch_up(const iceberg::SchemaIndex& schema) {
  return std::ranges::none_of(schema.columns(), [](const iceberg::SchemaIndex::Column& column) {
    const iceberg::TypeKind kind = column.field->type.kind;
    return (kind >= iceberg::TypeKind::unknown && kind < iceberg::TypeKind::structure) ||
           equal_ignoring_case(column.field->name, "_pos") || equal_ignoring_case(column.field->name, "_carbon_file");
  });
}

}  // namespace carbon::policies
