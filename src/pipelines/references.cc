#include "pipelines/references.h"

#include "base/text.h"
#include "sql/reader.h"

namespace carbon::pipelines {
namespace {

constexpr auto clause_words =
    std::to_array<std::string_view>({"select", "where", "group", "having", "qualify", "window", "order", "limit",
                                     "union", "except", "intersect", "values", "with"});

/// What is known inside one pair of brackets.
struct Level {
  bool is_query = false;  ///< and not a call, as `extract(year FROM day)` is
  bool is_in_from = false;
};

std::set<std::string> names_of_ctes(std::string_view query, const sql::Dialect& dialect) {
  std::set<std::string> names;
  for (sql::Reader reader(query, dialect); reader.peek().kind != sql::Token::Kind::end;) {
    const sql::Token token = reader.next();
    if (token.is_name() && (reader.is_at("as (") || reader.is_at("as materialized (")))
      names.insert(to_lower(token.value()));
  }
  return names;
}

}  // namespace

bool Reference::is(const catalog::Path& table) const {
  return std::ranges::equal(name.parts, table, &catalog::TypedName::Part::matches);
}

std::vector<Reference> references_in(std::string_view query, const catalog::Path& space, const sql::Dialect& dialect) {
  const std::set<std::string> own = names_of_ctes(query, dialect);
  std::vector<Reference> found;
  std::vector<Level> levels(1);
  sql::Token previous;
  bool expects_table = false;
  for (sql::Reader reader(query, dialect); reader.peek().kind != sql::Token::Kind::end;) {
    const sql::Token token = reader.next();
    const bool is_first = previous.typed.empty() || previous.is("(");
    const bool was_expected = std::exchange(expects_table, false);
    Level& level = levels.back();
    if (token.is("(")) {
      levels.push_back({.is_in_from = was_expected});
      expects_table = was_expected;
    } else if (token.is(")") && levels.size() > 1) {
      levels.pop_back();
    } else if (token.is("from")) {
      if ((level.is_query || is_first) && !previous.is("distinct")) expects_table = level.is_in_from = true;
    } else if (std::ranges::any_of(clause_words, [&](std::string_view word) { return token.is(word); })) {
      level = {.is_query = true};
    } else if (token.is("join") || token.is(",")) {
      expects_table = level.is_in_from;
    } else if (was_expected && token.is_name()) {
      Reference reference{.start = token.start};
      sql::Token part = token;
      for (; reader.take(".") && reader.peek().is_name(); part = reader.next())
        reference.name.add(part.value(), part.kind == sql::Token::Kind::word);
      reference.name.add(part.value(), part.kind == sql::Token::Kind::word);
      reference.end = part.end();
      const bool is_own = reference.name.parts.size() == 1 && own.contains(to_lower(part.value()));
      const Result<catalog::TypedName> whole = reference.name.in(space);
      if (whole && !is_own && !reader.is_at("(")) found.emplace_back(*whole, reference.start, reference.end);
    }
    previous = token;
  }
  return found;
}

std::string nulls_like(const sql::Shape& shape, const sql::Dialect& dialect) {
  std::vector<std::string> values;
  values.reserve(shape.columns.size());
  for (const sql::Shape::Column& column : shape.columns)
    values.push_back(concat("CAST(NULL AS ", column.type, ") AS ", dialect.quoted(column.name)));
  return "SELECT " + join(values, ", ");
}

std::string with_stand_ins(std::string query, const catalog::Path& space,
                           const std::map<catalog::Path, sql::Shape>& tables, const sql::Dialect& dialect) {
  const std::vector<Reference> references = references_in(query, space, dialect);
  for (const Reference& reference : std::views::reverse(references)) {
    const auto table = std::ranges::find_if(tables, [&](const auto& each) { return reference.is(each.first); });
    if (table == tables.end()) continue;
    const sql::Reader after(std::string_view(query).substr(reference.end), dialect);
    constexpr auto joining = std::to_array<std::string_view>(
        {"join", "inner", "left", "right", "full", "cross", "natural", "semi", "anti", "asof", "positional", "lateral",
         "on", "using", "pivot", "unpivot", "tablesample"});
    const auto is_next = [&](std::string_view word) { return after.is_at(word); };
    const bool has_alias =
        after.peek().is_name() && std::ranges::none_of(clause_words, is_next) && std::ranges::none_of(joining, is_next);
    query.replace(reference.start, reference.end - reference.start,
                  concat("(", nulls_like(table->second, dialect), ")",
                         has_alias ? "" : " AS " + dialect.quoted(table->first.back())));
  }
  return query;
}

}  // namespace carbon::pipelines
