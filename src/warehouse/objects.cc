#include "warehouse/objects.h"

#include <algorithm>

#include "base/text.h"
#include "iceberg/evolution.h"
#include "sql/optimize.h"
#include "tables/commit.h"
#include "tables/lifecycle.h"
#include "tables/namespaces.h"
#include "upkeep/procedures.h"
#include "warehouse/history.h"

namespace carbon::warehouse {
namespace {

using Comment = std::optional<std::string>;

Result<Comment> read_comment(Parsing& statement) {
  CARBON_TRY(statement.expect("is"));
  Comment comment;
  if (!statement.take("null")) {
    CARBON_ASSIGN(comment, statement.text("a comment"));
  }
  CARBON_TRY(statement.expect_end());
  return comment == "" ? std::nullopt : comment;
}

Result<void> comment_on_table(const catalog::Context& context, const catalog::Table& table, const Comment& comment) {
  const catalog::TableName name = name_by_id(context, table.id);
  if (table.kind == catalog::Kind::view) {
    const json::Object update =
        comment ? json::Object{{"action", "set-properties"}, {"updates", json::Object{{"comment", *comment}}}}
                : json::Object{{"action", "remove-properties"}, {"removals", json::Array(1, "comment")}};
    return catalog::commit_view(context, name, json::Object{{"updates", json::Array(1, update)}})
        .transform([](const auto&) {});
  }
  return commit_to(context, table.id, [&](const iceberg::TableMetadata&) -> Result<iceberg::TableCommit> {
    if (comment) return iceberg::TableCommit{.updates = {iceberg::SetProperties{{{"comment", *comment}}}}};
    return iceberg::TableCommit{.updates = {iceberg::RemoveProperties{{"comment"}}}};
  });
}

Result<sql::Query> comment_on_column(Parsing& statement, const catalog::Context& context, const catalog::View& view) {
  const std::size_t position = statement.peek().start;
  CARBON_ASSIGN(const catalog::TypedName typed, statement.name("a column's name"));
  if (typed.parts.size() < 2) return statement.expected("TABLE.COLUMN");
  CARBON_ASSIGN(const catalog::TablePtr table, statement.table(view, typed.parent(), position));
  CARBON_ASSIGN(const Comment comment, read_comment(statement));
  if (table->kind == catalog::Kind::view)
    return bad_request("A view's column takes no comment; give it a description with `carbon label`");
  const std::string& column = typed.parts.back().text;
  CARBON_TRY(commit_to(context, table->id, [&](const iceberg::TableMetadata& metadata) -> Result<iceberg::TableCommit> {
    iceberg::Schema schema = metadata.current_schema();
    auto field = std::ranges::find(schema.fields, column, &iceberg::Field::name);
    if (field == schema.fields.end())
      field =
          std::ranges::find_if(schema.fields, [&](const auto& each) { return equal_ignoring_case(each.name, column); });
    if (field == schema.fields.end()) {
      const std::vector<std::string_view> names(std::from_range,
                                                std::views::transform(schema.fields, &iceberg::Field::name));
      return bad_request("The table has no column {}{}{}", column, did_you_mean(column, names),
                         sql::place_in(statement.command.query.text, position));
    }
    field->doc = comment;
    return commit_of_schema(metadata, schema);
  }));
  return statement.answer(
      concat("SELECT ", statement.bound(concat(view.name_of(*table).text(), ".", column)), " AS commented"));
}

/// The one that was dropped last.
Result<catalog::TablePtr> find_dropped(Parsing& statement, const catalog::View& view) {
  const std::string place = sql::place_in(statement.command.query.text, statement.peek().start);
  CARBON_ASSIGN(const catalog::TypedName typed, statement.name("a table's name"));
  CARBON_ASSIGN(const catalog::TypedName whole, typed.in(statement.command.query.space));
  const catalog::Path exact = whole.path();
  catalog::TablePtr best;
  const auto rank = [&](const catalog::Table& table) {
    return std::pair(table.name == exact.back(), table.drop->time_ms);
  };
  view.state().scan_all_tables({}, [&](const catalog::TablePtr& table) {
    if (table->stage != catalog::Stage::trashed) return true;
    catalog::Path name = view.name_of(*table).space;
    name.push_back(table->name);
    const bool is_it = std::ranges::equal(name, whole.parts,
                                          [](const std::string& text, const auto& part) { return part.matches(text); });
    if (is_it && view.decide(table->target()).visible && (!best || rank(*table) > rank(*best))) best = table;
    return true;
  });
  if (!best)
    return not_found("The trash has no table {}; SHOW TABLES DROPPED lists it{}", catalog::path_text(exact), place);
  return best;
}

}  // namespace

Result<sql::Query> comment_on(Parsing& statement) {
  CARBON_ASSIGN(const catalog::Context context, statement.command.as_statement());
  CARBON_ASSIGN(const catalog::View view, context.view());
  if (statement.take("column")) return comment_on_column(statement, context, view);
  CARBON_ASSIGN(const catalog::ObjectName on, statement.object(view));
  CARBON_ASSIGN(const Comment comment, read_comment(statement));
  if (on.connection || on.space.empty())
    return bad_request("Only a table, a view, a column or a schema of this catalog takes a comment");
  if (on.table) {
    CARBON_ASSIGN(const auto found, view.find_table(std::nullopt, {on.space, *on.table}, std::nullopt));
    CARBON_TRY(comment_on_table(context, *found.table, comment));
  } else {
    CARBON_TRY(comment ? catalog::update_namespace(context, on.space, {{"comment", *comment}}, {})
                       : catalog::update_namespace(context, on.space, {}, {"comment"}));
  }
  return statement.answer(concat("SELECT ", statement.bound(dotted(on)), " AS commented"));
}

Result<sql::Query> describe_detail(Parsing& statement) {
  CARBON_ASSIGN(const catalog::View view, statement.command.context.view());
  CARBON_ASSIGN(const catalog::TablePtr table, statement.table(view));
  CARBON_TRY(statement.expect_end());
  return statement.answer("SELECT * FROM information_schema.tables WHERE table_id = " +
                          statement.bound(table->id_text()));
}

Result<sql::Query> undrop(Parsing& statement) {
  if (!statement.take_any({"table", "view", "materialized view"})) return statement.expected("TABLE or VIEW");
  CARBON_ASSIGN(const catalog::Context context, statement.command.as_statement());
  CARBON_ASSIGN(const catalog::View view, context.view());
  ObjectId id;
  if (statement.take("with id")) {
    CARBON_ASSIGN(const std::string typed, statement.text("a table's id"));
    if (!tenancy::parse_table_id(typed))
      return bad_request("\"{}\" is not a table's id; SHOW TABLES DROPPED lists them", typed);
    id = *tenancy::parse_table_id(typed);
  } else {
    CARBON_ASSIGN(const catalog::TablePtr dropped, find_dropped(statement, view));
    id = dropped->id;
  }
  std::optional<catalog::Path> space;
  std::optional<std::string> name;
  if (statement.take("as")) {
    CARBON_ASSIGN(const catalog::TypedName typed, statement.name("a new name"));
    name = typed.parts.back().text;
    if (typed.parts.size() > 1) space = match_namespace(view, typed.parent().levels()).name;
  }
  CARBON_TRY(statement.expect_end());
  Result<catalog::Undropped> back = catalog::undrop_table(context, id, space, name);
  if (failed_with(back, ErrorKind::already_exists))
    return bad_request("{}. Add AS and another name", back.error().message);
  if (!back) return Failure(back.error());
  return statement.answer(fmt::format("SELECT {} AS undropped, {} AS missing_files",
                                      statement.bound(back->info.name.text()), back->missing_files.size()));
}

Result<sql::Query> show_dropped(Parsing& statement) {
  CARBON_ASSIGN(const std::string condition, statement.schema_condition());
  return statement.answer(
      concat("SELECT * FROM information_schema.dropped_tables WHERE ", condition, " ORDER BY dropped_at DESC"));
}

Result<sql::Query> optimize_on_spark(Parsing& statement) {
  const catalog::Context& context = statement.command.context;
  CARBON_ASSIGN(const sql::Optimize asked, sql::parse_optimize(statement));
  if (asked.condition || asked.min_files)
    return bad_request("Spark cannot take a WHERE or MIN FILES in an OPTIMIZE; leave it out");
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_ASSIGN(const catalog::TablePtr table, statement.table(view, asked.table, asked.table_position));
  CARBON_ASSIGN(const catalog::ParsedPtr metadata,
                current_metadata(view, table->id, access::Privilege::table_write_data));
  const catalog::TableName name = name_by_id(context, table->id);
  sql::Query query =
      statement.answer(asked.of_manifests ? upkeep::manifest_rewrite_sql(statement.command.engine, name)
                                          : upkeep::spark_optimize_sql(name, asked.is_full,
                                                                       !metadata->default_sort_order().fields.empty()));
  query.purpose = sql::Purpose::compaction;
  return query;
}

}  // namespace carbon::warehouse
