#include "engine/duckdb/show.h"

#include <fnmatch.h>

#include <algorithm>

#include "base/text.h"
#include "engine/duckdb/types.h"
#include "iceberg/schema_index.h"
#include "sql/type_names.h"

namespace carbon::engine::duck {
namespace {

using Strings = std::vector<std::string>;

/// In a LIKE, `*` and `%` stand for any text, and letter case does not count.
Result<void> answer_names(OwnStatement& statement, const char* column, Strings names) {
  if (statement.take("like")) {
    CARBON_ASSIGN(std::string pattern, statement.text("a pattern"));
    std::ranges::replace(pattern, '%', '*');
    std::erase_if(names,
                  [&](const std::string& name) { return ::fnmatch(pattern.c_str(), name.c_str(), FNM_CASEFOLD) != 0; });
  }
  CARBON_TRY(statement.expect_end());
  std::ranges::sort(names);
  return statement.work.answer({{column, std::move(names)}});
}

/// After FROM or IN; or else `otherwise`.
Result<Name> read_space(OwnStatement& statement, const Name& otherwise) {
  if (!statement.take_any({"from", "in"})) return otherwise;
  const std::size_t position = statement.peek().start;
  CARBON_ASSIGN(const catalog::TypedName typed, statement.name("a schema's name"));
  if (is_foreign(typed.levels().path(), statement.work.query)) return typed.levels().path();
  CARBON_ASSIGN(const catalog::Match space, statement.work.transaction.match({typed.levels(), true}));
  if (!space.is_found)
    return statement.at(position, not_found("The schema {} does not exist{}", join(space.name, "."), space.hint));
  return space.name;
}

Result<void> show_relations(OwnStatement& statement, bool only_views) {
  const Work& work = statement.work;
  CARBON_ASSIGN(const Name space, read_space(statement, work.query.space));
  if (space.empty())
    return bad_request("Write SHOW {} FROM NAMESPACE, or give the statement a namespace",
                       only_views ? "VIEWS" : "TABLES");
  Strings names;
  if (is_foreign(space, work.query)) {
    CARBON_ASSIGN(names, only_views ? Strings() : work.foreign.names_in(space));
  } else {
    CARBON_ASSIGN(names, work.transaction.catalog.names_in(space, catalog::Kind::view));
    CARBON_ASSIGN(const Strings tables,
                  only_views ? Strings() : work.transaction.catalog.names_in(space, catalog::Kind::table));
    names.append_range(tables);
  }
  return answer_names(statement, "name", std::move(names));
}

std::string name_sql(const Name& name) {
  return join(Strings(std::from_range, std::views::transform(name, quoted_name)), ".");
}

std::string derivation_sql(const iceberg::SchemaIndex& schema, std::int32_t source_id,
                           const iceberg::Transform& transform) {
  Name path;
  for (const auto* column = schema.find(source_id); column != nullptr; column = column->parent)
    path.insert(path.begin(), column->field->name);
  if (transform.kind == iceberg::TransformKind::identity) return name_sql(path);
  const std::string name = name_of(transform);
  const std::string width = transform.parameter > 0 ? fmt::format("{}, ", transform.parameter) : "";
  return concat(name.substr(0, name.find('[')), "(", width, name_sql(path), ")");
}

/// A restricted caller gets what their projection would have.
Properties properties_of(const lake::Table& table) {
  Properties properties = table.metadata->properties;
  if (table.screening) std::erase_if(properties, [](const auto& property) { return property.first != "comment"; });
  return properties;
}

std::string column_sql(const lake::Table& table, const iceberg::Field& field) {
  std::string text = concat("  ", quoted_name(field.name), " ", sql::type_name(field.type));
  if (field.write_default && !table.screening)
    text += " DEFAULT " + duckdb_default(field.type, field.write_default).ToSQLString();
  if (field.required) text += " NOT NULL";
  return field.doc ? concat(text, " COMMENT ", quoted_text(*field.doc)) : text;
}

Result<std::string> table_sql(const lake::Table& table) {
  const iceberg::TableMetadata& metadata = *table.metadata;
  CARBON_ASSIGN(const auto schema, iceberg::SchemaIndex::of(metadata.current_schema()));
  const Strings columns(std::from_range, std::views::transform(metadata.current_schema().fields,
                                                               std::bind_front(column_sql, std::cref(table))));
  std::string text = concat("CREATE TABLE ", name_sql(table.name), " (\n", join(columns, ",\n"), "\n)");
  Strings partitions;
  for (const iceberg::PartitionField& field : metadata.default_spec().fields) {
    if (field.transform.kind != iceberg::TransformKind::always_null)
      partitions.push_back(derivation_sql(schema, field.source_id, field.transform));
  }
  if (!partitions.empty()) text += concat("\nPARTITIONED BY (", join(partitions, ", "), ")");
  Strings keys;
  bool is_plain = true;  // which is all that a CREATE can say
  for (const iceberg::SortField& field : metadata.default_sort_order().fields) {
    keys.push_back(derivation_sql(schema, field.source_id, field.transform));
    if (field.descending) keys.back() += " DESC";
    if (field.descending != field.nulls_last) keys.back() += field.nulls_last ? " NULLS LAST" : " NULLS FIRST";
    is_plain = is_plain && !field.descending && !field.nulls_last;
  }
  const std::string order = concat("SORTED BY (", join(keys, ", "), ")");
  if (!keys.empty() && is_plain) text += '\n' + order;
  Strings properties{fmt::format("  'format-version' = '{}'", metadata.format_version)};
  for (const auto& [key, value] : properties_of(table))
    properties.push_back(concat("  ", quoted_text(key), " = ", quoted_text(value)));
  text += concat("\nWITH (\n", join(properties, ",\n"), "\n)");
  return is_plain ? text : concat(text, ";\nALTER TABLE ", name_sql(table.name), " SET ", order);
}

std::string view_sql(const Name& name, const lake::View& view) {
  const Strings columns(std::from_range, std::views::transform(view.columns, quoted_name));
  return concat("CREATE VIEW ", name_sql(name), " (", join(columns, ", "), ")",
                view.comment.empty() ? "" : " COMMENT " + quoted_text(view.comment), " AS\n", view.sql);
}

}  // namespace

Result<void> show_schemas(OwnStatement& statement) {
  const Work& work = statement.work;
  CARBON_ASSIGN(const Name below, read_space(statement, {}));
  const bool in_connection = !below.empty() && is_foreign(below, work.query);
  CARBON_ASSIGN(Strings names,
                in_connection ? work.foreign.names_in({below.front()}) : work.transaction.catalog.namespaces(below));
  return answer_names(statement, "namespace", std::move(names));
}

Result<void> show_tables(OwnStatement& statement) { return show_relations(statement, false); }

Result<void> show_views(OwnStatement& statement) { return show_relations(statement, true); }

Result<void> show_create(OwnStatement& statement) {
  if (!statement.take_any({"table", "view"})) return statement.expected("TABLE or VIEW");
  CARBON_ASSIGN(const Names::Found found, statement.object());
  CARBON_TRY(statement.expect_end());
  const auto* view = std::get_if<lake::View>(found.object);
  CARBON_ASSIGN(std::string text,
                view != nullptr ? view_sql(found.name, *view) : table_sql(std::get<lake::Table>(*found.object)));
  return statement.work.answer({{"createtab_stmt", Strings{std::move(text)}}});
}

Result<void> show_properties(OwnStatement& statement) {
  const std::size_t position = statement.peek().start;
  CARBON_ASSIGN(const Names::Found found, statement.object());
  CARBON_TRY(statement.expect_end());
  const auto* table = std::get_if<lake::Table>(found.object);
  if (table == nullptr)
    return statement.at(position, bad_request("{} is a view; SHOW CREATE VIEW shows it", join(found.name, ".")));
  Properties properties = properties_of(*table);
  properties["format-version"] = std::to_string(table->metadata->format_version);
  return statement.work.answer({{"key", Strings(std::from_range, std::views::keys(properties))},
                                {"value", Strings(std::from_range, std::views::values(properties))}});
}

}  // namespace carbon::engine::duck
