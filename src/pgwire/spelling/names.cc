#include "base/text.h"
#include "pgwire/spelling/walk.h"

namespace carbon::pgwire {
namespace {

struct TypeSpelling {
  std::string_view name;
  std::string_view on_duckdb;
  std::string_view on_spark;
};

/// Of a type, when no size follows it. To DuckDB a `float` has 4 bytes, and a `numeric` 3 decimal places.
constexpr auto type_spellings = std::to_array<TypeSpelling>({
    {"bool", "BOOLEAN", "BOOLEAN"},
    {"bytea", "BLOB", "BINARY"},
    {"char", "VARCHAR", "STRING"},
    {"character_data", "VARCHAR", "STRING"},
    {"dec", "DECIMAL(38,12)", "DECIMAL(38,12)"},
    {"decimal", "DECIMAL(38,12)", "DECIMAL(38,12)"},
    {"float", "DOUBLE", "DOUBLE"},
    {"float4", "FLOAT", "FLOAT"},
    {"float8", "DOUBLE", "DOUBLE"},
    {"int2", "SMALLINT", "SMALLINT"},
    {"int2vector", "SMALLINT[]", "ARRAY<SMALLINT>"},
    {"int4", "INT", "INT"},
    {"int8", "BIGINT", "BIGINT"},
    {"jsonb", "JSON", "STRING"},
    {"name", "VARCHAR", "STRING"},
    {"numeric", "DECIMAL(38,12)", "DECIMAL(38,12)"},
    {"oid", "UINTEGER", "BIGINT"},
    {"oidvector", "UINTEGER[]", "ARRAY<BIGINT>"},
    {"regprocedure", "regproc", "STRING"},
    {"sql_identifier", "VARCHAR", "STRING"},
    {"text", "VARCHAR", "STRING"},
    {"timestamptz", "TIMESTAMPTZ", "TIMESTAMP"},
    {"varchar", "VARCHAR", "STRING"},
});

/// Whether a column's type stands here, in a CREATE TABLE or an ALTER TABLE.
bool is_at_column_type(const Walk& walk) {
  if (walk.has_passed_as || !walk.before().is_name()) return false;
  if (walk.tokens.front().is("create")) return walk.calls.size() == 1 && is_one_of(walk.before(2), {"(", ","});
  return walk.tokens.front().is("alter") && !is_one_of(walk.before(), {"add", "column", "exists", "rename", "drop"}) &&
         (walk.before().is("type") || is_one_of(walk.before(2), {"add", "column"})) && !walk.token(1).is(".");
}

/// `prefix` tokens stand before it.
bool spell_type(Walk& walk, std::size_t prefix) {
  const sql::Token& next = walk.token(prefix + 1);
  if (walk.is_on_spark() && walk.token(prefix).is("double") && next.is("precision")) {
    walk.replace(prefix + 1, "DOUBLE");
    return true;
  }
  const auto* known = std::ranges::find(type_spellings, to_lower(walk.token(prefix).value()), &TypeSpelling::name);
  if (known == type_spellings.end() || is_one_of(next, {"(", "varying"})) return false;
  const std::string_view type = walk.is_on_spark() ? known->on_spark : known->on_duckdb;
  if (next.kind != sql::Token::Kind::text) {
    walk.replace(prefix, std::string(type));
  } else {
    walk.replace(prefix + 1, concat("CAST(", walk.asked.dialect.text(next.value()), " AS ", type, ")"));
  }
  return true;
}

void spell_operator(Walk& walk) {
  std::string symbols = " ";
  std::size_t ahead = 4;
  for (; walk.token(ahead).kind == sql::Token::Kind::symbol && !walk.token(ahead).is(")"); ++ahead)
    symbols += walk.token(ahead).typed;
  if (!walk.token(ahead).is(")")) return;
  static const std::map<std::string, std::string> likes{
      {" ~~", " LIKE"}, {" !~~", " NOT LIKE"}, {" ~~*", " ILIKE"}, {" !~~*", " NOT ILIKE"}};
  const auto like = likes.find(symbols);
  walk.replace(ahead, (like != likes.end() ? like->second : symbols) + ' ');
  if (like != likes.end()) walk.likes.insert(walk.at);
}

/// PostgreSQL folds names to lower case, and tools look for them so.
void spell_catalog_name(Walk& walk, bool is_prefix) {
  const sql::Token& token = walk.token();
  const bool is_word = token.kind == sql::Token::Kind::word;
  const std::string name = is_word ? to_lower(token.typed) : token.value();
  if (is_prefix && name == "information_schema")
    return walk.token(3).is("(") ? walk.replace(1, "") : walk.replace(0, "pg_info");
  if (name == "json_build_object") return walk.replace(0, "json_object");  // no macro takes any number of values
  if (is_one_of(token, {"current_schema", "current_catalog", "current_user", "session_user", "current_role", "user"}) &&
      !walk.token(1).is("(") && !is_one_of(walk.before(), {".", "as"}))
    return walk.replace(0, concat("\"", name, "\"()"));
  if (is_word && name != token.typed) walk.replace(0, name);
}

}  // namespace

void spell_name(Walk& walk) {
  const sql::Token& token = walk.token();
  const bool is_catalog = walk.asked.is_catalog;
  const bool is_prefix = walk.token(1).is(".") && !walk.before().is(".");
  const bool names_table = is_one_of(walk.before(), {"from", "join", "into", "update", "table"});
  if (is_prefix && names_table && walk.token(3).is(".") && token.value() == walk.asked.database)
    return walk.replace(1, "");

  const bool is_type =
      (walk.before().is(":") && walk.before(2).is(":")) ||
      (walk.before().is("as") && is_one_of(walk.call(), {"cast", "try_cast"})) || is_at_column_type(walk) ||
      (is_one_of(token, {"numeric", "decimal", "dec", "float"}) && walk.token(1).kind == sql::Token::Kind::text);
  const bool is_system =
      is_prefix && (to_lower(token.value()) == "pg_catalog" || (is_type && token.is("information_schema")));
  if (is_type && spell_type(walk, is_system ? 2 : 0)) return;
  if (is_system && (is_catalog || is_type || (walk.token(3).is("(") && !names_table && !walk.before().is("exists"))))
    return walk.replace(1, "");
  if (token.is("operator") && walk.token(1).is("(") && walk.token(2).is("pg_catalog")) return spell_operator(walk);
  if (token.is("collate") && (walk.token(1).is("pg_catalog") || is_catalog))
    return walk.replace(walk.token(2).is(".") ? 3 : 1, "");
  if (walk.is_on_spark() && token.kind == sql::Token::Kind::quoted)
    return walk.replace(0, walk.asked.dialect.quoted(token.value()));
  if (is_catalog) spell_catalog_name(walk, is_prefix);
}

}  // namespace carbon::pgwire
