#include "pgwire/spelling.h"

#include "base/encoding.h"
#include "base/text.h"
#include "pgwire/fault.h"
#include "pgwire/time_formats.h"
#include "pgwire/values.h"
#include "sql/reader.h"

namespace carbon::pgwire {
namespace {

using sql::Token;

struct TypeSpelling {
  std::string_view name;
  std::string_view on_duckdb;
  std::string_view on_spark;
};

/// Of a type in a cast, when no size follows it. To DuckDB a `float` has 4 bytes, and a `numeric` 3 decimal places.
constexpr auto type_spellings = std::to_array<TypeSpelling>({
    {"bool", "BOOLEAN", "BOOLEAN"},
    {"bytea", "BLOB", "BINARY"},
    {"char", "VARCHAR", "STRING"},
    {"character_data", "VARCHAR", "STRING"},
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

/// 0 unless it is a `$1` or the like.
std::size_t parameter_number(const Token& token) {
  if (token.kind != Token::Kind::word || !token.typed.starts_with('$')) return 0;
  return static_cast<std::size_t>(parse_integer(token.typed.substr(1)).value_or(0));
}

class Speller {
 public:
  explicit Speller(const Spelling::Request& request) : asked_(request), tokens_(tokens_of(request.text)) {}

  Spelling spelling;

  Result<void> run() {
    for (; token().kind != Token::Kind::end; ++at_) {
      if (token().is("(")) calls_.push_back(&before());
      if (token().is(")") && !calls_.empty()) {
        CARBON_TRY(spell_time_format(*calls_.back()));
        calls_.pop_back();
      }
      if (token().kind == Token::Kind::text) {
        CARBON_TRY(spell_text());
      } else if (const std::size_t number = parameter_number(token()); number > 0) {
        CARBON_TRY(spell_parameter(number));
      } else if (token().is_name()) {
        spell_name();
      }
    }
    return {};
  }

 private:
  const Token& token(std::size_t ahead = 0) const { return tokens_[std::min(at_ + ahead, tokens_.size() - 1)]; }
  const Token& before(std::size_t back = 1) const { return back > at_ ? tokens_.back() : tokens_[at_ - back]; }
  bool is_on_spark() const { return &asked_.dialect == &sql::spark_dialect; }

  /// Of this token and `more` after it.
  void replace(std::size_t more, std::string with) {
    spelling.edits.replace(token().start, token(more).end(), std::move(with));
    at_ += more;
  }

  /// How far ahead the name of the type is that this token is cast to; 0 if it is not.
  std::size_t cast_ahead() const {
    if (!token(1).is(":") || !token(2).is(":")) return 0;
    return token(3).is("pg_catalog") ? 5 : 3;
  }

  bool stands_for_array() const {
    const std::size_t type = cast_ahead();
    if (type > 0) return token(type + 1).is("[");
    return before().is("(") && (before(2).is("any") || before(2).is("all")) && token(1).is(")");
  }

  Result<void> spell_text() {
    const std::string value = token().value();
    if (const std::size_t type = cast_ahead(); type > 0 && token(type).is("bytea") && !stands_for_array()) {
      CARBON_ASSIGN(const std::string bytes, read_bytea(value));
      replace(0, concat("unhex('", to_hex(bytes), "')"));
    } else if (value.size() > 2 && value.starts_with("\\x") && cast_ahead() == 0 && from_hex(value.substr(2))) {
      return spell_hex(value);
    } else if (value.starts_with('{') && !is_on_spark() && stands_for_array()) {
      CARBON_ASSIGN(const Items items, read_array(value));
      std::vector<std::string> texts;
      for (const std::optional<std::string>& item : items) texts.push_back(item ? asked_.dialect.text(*item) : "NULL");
      replace(0, concat("[", join(texts, ", "), "]"));
    } else if (is_on_spark()) {
      if (token().has_numeric_escape())
        return with_state(state::not_supported, "Write the character itself, and not its number");
      replace(0, asked_.dialect.text(value));
    }
    return {};
  }

  Result<void> spell_hex(const std::string& value) {
    if (is_on_spark())
      return with_state(state::not_supported,
                        "On Spark, a text of \\x and hex digits needs ::bytea or ::text after it");
    const std::string name = fmt::format("x{}", at_);
    if (asked_.places == nullptr) {
      spelling.is_probe = true;
      spelling.parameters.push_back({name, std::nullopt, std::string(sql::unknown_type)});
      replace(0, " :" + name);
    } else if (const auto place = std::ranges::find(*asked_.places, name, &sql::PgColumn::name);
               place != asked_.places->end() && place->type == std::to_underlying(sql::Pg::bytea)) {
      replace(0, concat("unhex('", value.substr(2), "')"));
    }
    return {};
  }

  Result<void> spell_parameter(std::size_t number) {
    if (number > asked_.values.size())
      return with_state(state::no_parameter, fmt::format("There is no parameter ${}", number));
    Value value = asked_.values[number - 1];
    if (value.type == 0 && stands_for_array()) value.type = sql::pg_type(std::to_underlying(sql::Pg::text))->array;
    CARBON_ASSIGN(Argument argument, argument_for(parameter_name(number), value, asked_.dialect));
    if (seen_.insert(number).second) spelling.parameters.push_back(std::move(argument.parameter));
    replace(0, std::move(argument.expression));
    return {};
  }

  /// At the end of a call. Spark has these three functions too.
  Result<void> spell_time_format(const Token& function) {
    const bool has_format = before().kind == Token::Kind::text && before(2).is(",");
    if (!has_format || !(function.is("to_char") || function.is("to_date") || function.is("to_timestamp"))) return {};
    const std::string given = before().value();
    if (is_on_spark() && given.find_first_of("09") != std::string::npos) return {};  // of a number
    CARBON_ASSIGN(const std::string format, time_format_for(given, is_on_spark()));
    spelling.edits.replace(before(), asked_.dialect.text(format));
    if (is_on_spark()) return {};
    spelling.edits.replace(function, function.is("to_char") ? "strftime" : "CAST(strptime");
    if (!function.is("to_char")) replace(0, function.is("to_date") ? ") AS DATE)" : ") AS TIMESTAMPTZ)");
    return {};
  }

  bool is_database() const {
    const bool names_table = std::ranges::any_of(std::array{"from", "join", "into", "update", "table"},
                                                 [&](const char* word) { return before().is(word); });
    return names_table && token(1).is(".") && token(3).is(".") && token().value() == asked_.database;
  }

  void spell_name() {
    if (is_database()) return replace(1, "");
    const bool is_in_cast = !calls_.empty() && (calls_.back()->is("cast") || calls_.back()->is("try_cast"));
    const bool is_type = (before().is(":") && before(2).is(":")) || (before().is("as") && is_in_cast);
    const bool is_prefix = token(1).is(".") && !before().is(".");
    const std::size_t prefix = is_prefix && (token().value() == "pg_catalog" || token().is("pg_catalog") ||
                                             (is_type && token().is("information_schema")))
                                   ? 2
                                   : 0;
    if (is_type && spell_type(prefix)) return;
    if (prefix > 0) return replace(1, "");
    if (token().is("operator") && token(1).is("(") && token(2).is("pg_catalog")) return spell_operator();
    if (token().is("collate") && (token(1).is("pg_catalog") || asked_.is_catalog))
      return replace(token(2).is(".") ? 3 : 1, "");
    if (is_on_spark() && token().kind == Token::Kind::quoted) return replace(0, asked_.dialect.quoted(token().value()));
    if (asked_.is_catalog) spell_catalog_name(is_prefix);
  }

  bool spell_type(std::size_t prefix) {
    const Token& next = token(prefix + 1);
    if (is_on_spark() && token(prefix).is("double") && next.is("precision")) {
      replace(prefix + 1, "DOUBLE");
      return true;
    }
    const auto* known = std::ranges::find(type_spellings, to_lower(token(prefix).value()), &TypeSpelling::name);
    if (known == type_spellings.end() || next.is("(") || next.is("varying")) return false;
    replace(prefix, std::string(is_on_spark() ? known->on_spark : known->on_duckdb));
    return true;
  }

  void spell_operator() {
    std::string symbols = " ";
    std::size_t ahead = 4;
    for (; token(ahead).kind == Token::Kind::symbol && !token(ahead).is(")"); ++ahead) symbols += token(ahead).typed;
    if (token(ahead).is(")")) replace(ahead, symbols + ' ');
  }

  /// PostgreSQL folds names to lower case, and tools look for them so.
  void spell_catalog_name(bool is_prefix) {
    const bool is_word = token().kind == Token::Kind::word;
    const std::string name = is_word ? to_lower(token().typed) : token().value();
    if (is_prefix && name == "information_schema") return token(3).is("(") ? replace(1, "") : replace(0, "pg_info");
    if (name == "json_build_object") return replace(0, "json_object");  // no macro takes any number of values
    const bool is_call = name == "current_schema" || name == "current_catalog" || name == "current_user" ||
                         name == "session_user" || name == "current_role" || name == "user";
    if (is_word && is_call && !token(1).is("(") && !before().is(".") && !before().is("as"))
      return replace(0, concat("\"", name, "\"()"));
    if (is_word && name != token().typed) replace(0, name);
  }

  const Spelling::Request& asked_;
  const std::vector<Token> tokens_;
  std::size_t at_ = 0;
  std::vector<const Token*> calls_;  ///< what stands before each open bracket
  std::set<std::size_t> seen_;
};

}  // namespace

std::vector<Token> tokens_of(std::string_view text) {
  sql::Lexer lexer(text, sql::duckdb_dialect);
  std::vector<Token> tokens{lexer.next()};
  while (tokens.back().kind != Token::Kind::end) tokens.push_back(lexer.next());
  return tokens;
}

Result<std::vector<std::int32_t>> parameter_types(std::string_view text, std::vector<std::int32_t> declared) {
  const auto too_many = [] { return too_large("A statement takes at most {} parameters", max_parameters); };
  if (declared.size() > max_parameters) return too_many();
  for (std::int32_t& type : declared) {
    CARBON_ASSIGN(type, known_type(type));
  }
  for (sql::Reader reader(text, sql::duckdb_dialect); reader.peek().kind != Token::Kind::end;) {
    const std::size_t number = parameter_number(reader.next());
    if (number > max_parameters) return too_many();
    declared.resize(std::max(declared.size(), number));
    if (number == 0 || declared[number - 1] != 0 || !reader.take_any({": : pg_catalog .", ": :"})) continue;
    const std::string name = reader.take("int") ? "int4" : to_lower(reader.next().typed);
    const auto* type = std::ranges::find_if(
        sql::pg_types, [&](const sql::PgType& each) { return each.name == name || each.sql_name == name; });
    if (type != sql::pg_types.end() && reader.is_at("[")) declared[number - 1] = type->array;
  }
  return declared;
}

std::string parameter_name(std::size_t number) { return fmt::format("p{}", number); }

Result<Spelling> Spelling::of(const Request& request) {
  Speller speller(request);
  CARBON_TRY(speller.run());
  speller.spelling.text = speller.spelling.edits.applied_to(request.text);
  return std::move(speller.spelling);
}

}  // namespace carbon::pgwire
