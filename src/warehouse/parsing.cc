#include "warehouse/parsing.h"

#include "base/text.h"

namespace carbon::warehouse {

Result<catalog::TablePtr> Parsing::table(const catalog::View& view) {
  const std::size_t position = peek().start;
  CARBON_ASSIGN(const catalog::TypedName typed, name("a table's name"));
  return table(view, typed, position);
}

Result<catalog::TablePtr> Parsing::table(const catalog::View& view, const catalog::TypedName& typed,
                                         std::size_t position) const {
  const std::string place = sql::place_in(command.query.text, position);
  const Result<catalog::TypedName> whole = typed.in(command.query.space);
  if (!whole) return bad_request("{}{}", whole.error().message, place);
  const catalog::Match match = match_table(view, *whole);
  if (match.is_found) return view.resolve({{match.name.begin(), match.name.end() - 1}, match.name.back()});
  if (std::ranges::contains(command.query.connections, match.name.front()))
    return bad_request("{} is not an Iceberg table, so this statement cannot take it{}", catalog::path_text(match.name),
                       place);
  return not_found("The table {} does not exist{}{}", catalog::path_text(match.name), match.hint, place);
}

Result<catalog::Path> Parsing::space(const catalog::View& view) {
  const std::string place = sql::place_in(command.query.text, peek().start);
  CARBON_ASSIGN(const catalog::TypedName typed, name("a schema's name"));
  const catalog::Match match = match_namespace(view, typed.levels());
  if (!match.is_found)
    return not_found("The schema {} does not exist{}{}", catalog::path_text(match.name), match.hint, place);
  return match.name;
}

Result<catalog::ObjectName> Parsing::object(const catalog::View& view) {
  // A kind's word that a dot follows is a namespace's name.
  const auto take_kind = [&](std::initializer_list<std::string_view> words) {
    return std::ranges::any_of(words, [&](std::string_view word) { return !is_at(concat(word, " .")) && take(word); });
  };
  if (take_kind({"tenant"})) return catalog::ObjectName();
  Reader after_kind = *this;  // a table can be called `source`
  if (after_kind.take("source") && after_kind.peek().is_name() && !after_kind.take_any({"to", "from", "is"})) {
    next();
    CARBON_ASSIGN(const catalog::TypedName typed, name("a source's name"));
    return catalog::ObjectName{.source = join(typed.path(), ".")};
  }
  const bool is_connection = take_kind({"connection"});
  const bool is_space = !is_connection && take_kind({"schema", "namespace", "database"});
  if (!is_connection && !is_space) take_kind({"table", "view", "materialized view"});
  Reader ahead = *this;
  CARBON_ASSIGN(const catalog::TypedName typed, ahead.name("a name"));
  const catalog::Path path = typed.path();
  const catalog::ForeignPtr connection = view.state().foreign_named({}, path.front());
  std::size_t depth = is_space ? 2 : 3;
  if (is_connection) depth = 1;
  if (is_connection || (connection && path.size() == depth && view.decide(connection->target()).visible)) {
    if (path.size() != depth) return expected("a connection's name");
    CARBON_TRY(name("a name"));
    return catalog::ObjectName::foreign(path);
  }
  if (is_space) return space(view).transform([](catalog::Path found) { return catalog::ObjectName{std::move(found)}; });
  CARBON_ASSIGN(const catalog::TablePtr found, table(view));
  return object_name(view, found->id);
}

Result<std::string> Parsing::schema_condition() {
  std::string condition = "true";
  if (take_any({"in", "from"})) {
    CARBON_ASSIGN(const catalog::View view, command.context.view());
    CARBON_ASSIGN(const catalog::Path found, space(view));
    condition = "table_schema = " + bound(catalog::path_text(found));
  }
  CARBON_TRY(expect_end());
  return condition;
}

std::string Parsing::bound(std::string text) {
  return composer.parameter({iceberg::TypeKind::string}, std::move(text));
}

sql::Query Parsing::answer(std::string text) {
  sql::Query composed = std::move(composer).finish(std::move(text));
  sql::Query query = command.query;
  query.text = std::move(composed.text);
  query.parameters = std::move(composed.parameters);
  query.time_zone = "UTC";  // nothing here depends on it, and a wrong one must not fail what has been done
  return query;
}

std::string dotted(const catalog::ObjectName& on) {
  if (on.source) return *on.source;
  if (on.document) return on.document->text();
  if (on.connection) return catalog::path_text(on.coordinate());
  return on.table ? catalog::TableName{on.space, *on.table}.text() : catalog::path_text(on.space);
}

catalog::TableName name_by_id(const catalog::Context& context, ObjectId table) {
  return {context.tenant().coordinates().opaque_namespace(), tenancy::table_id_text(table)};
}

}  // namespace carbon::warehouse
