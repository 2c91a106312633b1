#include "engine/duckdb/views.h"

#include "base/clock.h"
#include "base/text.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/types.h"
#include "iceberg/evolution.h"

namespace carbon::engine::duck {
namespace {

struct ViewHead {
  std::vector<iceberg::Field> columns;  ///< with their names and comments, if it lists them
  Properties properties;
};

Result<ViewHead> read_view_head(OwnStatement& statement) {
  ViewHead head;
  if (statement.take("(")) {
    do {
      if (!statement.peek().is_name()) return statement.expected("a column's name");
      head.columns.push_back({.name = statement.next().value()});
      if (!statement.take("comment")) continue;
      CARBON_ASSIGN(head.columns.back().doc, statement.text("a comment"));
    } while (statement.take(","));
    CARBON_TRY(statement.expect(")"));
  }
  if (statement.take("comment")) {
    CARBON_ASSIGN(head.properties["comment"], statement.text("a comment"));
  }
  CARBON_TRY(statement.expect("as"));
  return head;
}

/// With the names that the query gives them.
Result<std::vector<iceberg::Field>> columns_of(OwnStatement& own, const sql::Query& query, std::size_t start,
                                               std::size_t end) {
  CARBON_ASSIGN(const Translation alone, Translation::of(own.rewriting.part(start, end), query, own.names));
  if (alone.verb != Verb::read || alone.only_explains) return own.at(start, bad_request("A view is a query"));
  if (alone.has_open_pivot) return own.at(start, bad_request("A view's columns are fixed, so its PIVOT needs an IN"));
  if (!alone.values.empty()) return own.at(start, bad_request("A view's query takes no parameters"));
  CARBON_ASSIGN(const Translation empty,
                Translation::of(own.rewriting.part(start, end, "SELECT * FROM (", "\n) LIMIT 0"), query, own.names));
  std::vector<iceberg::Field> fields;
  CARBON_TRY(own.work.in_statement(own.names, &empty, [&](Statement&) -> Result<void> {
    CARBON_ASSIGN(const auto rows, own.work.connection.query(empty.sql(), {}, Connection::Streamed::no));
    try {
      for (const auto& [name, type] : std::views::zip(rows->names, rows->types))
        fields.push_back(iceberg_field(name, type));
    } catch (const duckdb::Exception& exception) {
      return unprocessable("{}", exception.what());
    }
    return {};
  }));
  return fields;
}

Result<iceberg::CreateView> read_view(OwnStatement& own, const Name& name) {
  CARBON_ASSIGN(ViewHead head, read_view_head(own));
  sql::Query query = own.work.query;
  if (query.space.empty()) query.space.assign(name.begin(), name.end() - 1);
  const std::size_t start = own.peek().start;
  const std::size_t end = skip_to_end(own);
  iceberg::CreateView view{.name = name.back(), .properties = std::move(head.properties)};
  CARBON_ASSIGN(view.schema.fields, columns_of(own, query, start, end));
  std::vector<iceberg::Field>& fields = view.schema.fields;
  if (own.names.objects().contains(name) && std::holds_alternative<lake::View>(own.names.objects().at(name)))
    return own.at(start, bad_request("The view {} would read itself", join(name, ".")));
  if (head.columns.size() > fields.size())
    return own.at(start,
                  bad_request("The view names {} columns, and its query gives {}", head.columns.size(), fields.size()));
  const Name inner_names(std::from_range, std::views::transform(fields, &iceberg::Field::name));
  view.version = {
      .id = 1,
      .timestamp_ms = system_clock().now_ms(),
      .summary = {{"engine-name", "carbon"}, {lake::query_columns_key, json::serialize(json::to_array(inner_names))}},
      .representations = {{"sql", own.rewriting.text().substr(start, end - start), "duckdb"}},
      .default_namespace = query.space};
  for (auto [field, named] : std::views::zip(fields, head.columns)) {
    field.name = named.name;
    field.doc = named.doc;
  }
  std::int32_t last_id = 0;
  for (iceberg::Field& field : fields) number_anew(field, last_id);
  return view;
}

Result<void> define_view(OwnStatement& own, bool replaces) {
  const bool if_absent = !replaces && own.take("if not exists");
  const std::size_t position = own.peek().start;
  CARBON_ASSIGN(const catalog::Match match, own.match_table());
  if (match.is_found && if_absent) return {};
  if (match.is_found && !match.is_view)
    return own.at(position,
                  bad_request("{} is a table; drop it, or give the view another name", join(match.name, ".")));
  CARBON_ASSIGN(const iceberg::CreateView view, read_view(own, match.name));
  lake::CatalogClient& catalog = own.work.transaction.catalog;
  if (replaces && match.is_found) {
    CARBON_ASSIGN(const Names::Found old, own.names.find(catalog::TypedName::exactly(match.name)));
    if (!std::holds_alternative<lake::View>(*old.object)) return commit_failed("a table has taken the view's name");
    return catalog.replace_view(match.name, std::get<lake::View>(*old.object), view);
  }
  const Name space(match.name.begin(), match.name.end() - 1);
  CARBON_TRY(catalog.find_namespace(space));
  const Result<void> created = catalog.create_view(space, view);
  if (!failed_with(created, ErrorKind::already_exists) || (!replaces && !if_absent)) return created;
  return if_absent ? Result<void>() : commit_failed("{}", created.error().message);
}

}  // namespace

Result<void> create_view(OwnStatement& statement) { return define_view(statement, false); }

Result<void> replace_view(OwnStatement& statement) { return define_view(statement, true); }

}  // namespace carbon::engine::duck
