#pragma once

#include "iceberg/type.h"
#include "sql/engines.h"
#include "sql/protocol.h"
#include "support.h"

/// For the tests of code that writes an engine's SQL.
namespace carbon::testing {

inline constexpr std::array<std::string_view, 2> engines{"duckdb", "spark"};

inline const sql::Dialect& dialect_of(std::string_view engine) { return must(sql::engine_named(engine))->dialect; }

/// Expected SQL. Names are written in backticks, which stand for double quotes on DuckDB.
struct Sql {
  std::string duckdb;
  std::string spark;  ///< empty if it is the same

  std::string on(std::string_view engine) const {
    if (engine == "spark") return spark.empty() ? duckdb : spark;
    std::string text = duckdb;
    std::ranges::replace(text, '`', '"');
    return text;
  }
};

/// The statement with `<TYPE value>` in place of each marker, so that a value which is not bound looks different.
inline std::string with_values(const sql::Query& query) {
  std::string text;
  std::string_view rest = query.text;
  for (std::size_t at = rest.find(":v"); at != std::string_view::npos; at = rest.find(":v")) {
    const std::size_t end = std::min(rest.find_first_not_of("0123456789", at + 2), rest.size());
    const auto bound = std::ranges::find(query.parameters, rest.substr(at + 1, end - at - 1), &sql::Parameter::name);
    if (bound == query.parameters.end()) throw std::runtime_error("A marker has no parameter in " + query.text);
    text.append(rest.substr(0, at)).append("<" + bound->type + " " + bound->value.value() + ">");
    rest.remove_prefix(end);
  }
  return text.append(rest);
}

inline iceberg::Field field_of(std::int32_t id, std::string name, std::string_view type) {
  return {.id = id, .name = std::move(name), .type = must(iceberg::parse_type_name(type))};
}

inline iceberg::Field struct_field(std::int32_t id, std::string name, std::vector<iceberg::Field> fields) {
  return {
      .id = id, .name = std::move(name), .type = {.kind = iceberg::TypeKind::structure, .fields = std::move(fields)}};
}

/// Text with all that means something to some dialect's lexer, or to Spark's substitution of variables.
inline std::string awkward_text() {
  using namespace std::string_literals;
  return "it's \"a\" `b` \\' \0 $1 $$ ${env:HOME} -- /* ; %_ é表😀"s;
}

}  // namespace carbon::testing
