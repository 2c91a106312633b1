#include "engine/duckdb/postgres/definitions.h"

#include "base/text.h"
#include "sql/reader.h"
#include "sql/script.h"

namespace carbon::engine::duck::postgres {

std::set<std::string> names_in(std::string_view text) {
  std::set<std::string> names;
  sql::Lexer lexer(text, sql::duckdb_dialect);
  for (sql::Token token = lexer.next(); token.kind != sql::Token::Kind::end; token = lexer.next()) {
    if (token.is_name()) names.insert(to_lower(token.value()));
    if (token.is_name() || token.kind == sql::Token::Kind::text) names.insert("facts_" + to_lower(token.value()));
  }
  return names;
}

const std::map<std::string, Definition>& definitions() {
  static const auto all = [] {
    const std::string_view text =
#include "empty_tables.sql.inc"
#include "functions.sql.inc"
#include "information_schema.sql.inc"
#include "relations.sql.inc"
        ;
    std::map<std::string, Definition> found;
    for (const sql::Script::Piece& statement : sql::split_script(text, sql::duckdb_dialect).all()) {
      sql::Reader reader(statement.text, sql::duckdb_dialect);
      const std::string rest = statement.text.substr(reader.next().end());
      const bool is_function = reader.next().is("macro");
      const std::string name = reader.name("").value().path().back();
      found[name] = {"CREATE OR REPLACE" + rest, is_function, names_in(statement.text.substr(reader.taken_end()))};
    }
    return found;
  }();
  return all;
}

const std::set<std::string>& defined_functions() {
  static const auto names = definitions() |
                            std::views::filter([](const auto& each) { return each.second.is_function; }) |
                            std::views::keys | std::ranges::to<std::set<std::string>>();
  return names;
}

}  // namespace carbon::engine::duck::postgres
