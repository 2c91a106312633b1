#include "base/encoding.h"
#include "base/text.h"
#include "pgwire/fault.h"
#include "pgwire/spelling/walk.h"
#include "pgwire/values.h"

namespace carbon::pgwire {
namespace {

/// How far ahead the name of the type is that the token is cast to; 0 if it is not.
std::size_t cast_ahead(const Walk& walk) {
  if (!walk.token(1).is(":") || !walk.token(2).is(":")) return 0;
  return walk.token(3).is("pg_catalog") ? 5 : 3;
}

bool is_in_any(const Walk& walk) {
  return walk.before().is("(") && is_one_of(walk.before(2), {"any", "all"}) && walk.token(1).is(")");
}

Result<std::string> bytes_expression(std::string_view text) {
  return read_bytea(text).transform([](const std::string& bytes) { return concat("unhex('", to_hex(bytes), "')"); });
}

Result<void> spell_array(Walk& walk, std::string_view text, bool has_bytes) {
  CARBON_ASSIGN(const Items items, read_array(text));
  std::vector<std::string> spelled(items.size(), "NULL");
  for (auto [item, expression] : std::views::zip(items, spelled)) {
    if (!item) continue;
    CARBON_ASSIGN(expression, has_bytes ? bytes_expression(*item) : walk.asked.dialect.text(*item));
  }
  walk.replace(0, concat("[", join(spelled, ", "), "]"));
  return {};
}

/// The type of the token's place. Null if it has none, or until that is known.
const sql::PgType* probed(Walk& walk, const std::string& name, bool is_new) {
  if (walk.asked.places != nullptr) {
    const auto place = walk.asked.places->find(name);
    return place != walk.asked.places->end() ? sql::pg_type(place->second) : nullptr;
  }
  walk.spelling.is_probe = true;
  if (is_new) walk.spelling.parameters.push_back({name, std::nullopt, std::string(sql::unknown_type)});
  walk.replace(0, " :" + name);
  return nullptr;
}

/// DuckDB would take only its first two digits for a byte.
Result<void> spell_hex(Walk& walk, std::string_view text) {
  const sql::PgType* place = walk.asked.can_probe ? probed(walk, fmt::format("x{}", walk.at), true) : nullptr;
  if (place == nullptr) return walk.spelling.is_probe ? Result<void>() : unplaced_hex();
  if (place->id == sql::Pg::bytea) walk.replace(0, bytes_expression(text).value());
  return {};
}

/// DuckDB would round it to the type of what it is compared with.
void spell_fraction(Walk& walk, const std::string& text) {
  const bool is_compared = is_one_of(walk.before(), {"=", "<", ">", "between"}) ||
                           is_one_of(walk.token(1), {"=", "<", ">"}) ||
                           (walk.before().is("and") && walk.before(3).is("between")) ||
                           (walk.call().is("in") && is_one_of(walk.before(), {"(", ","}));
  if (!is_compared || !walk.asked.can_probe || walk.asked.only_describes) return;
  // The same for the same, so that an expression still matches its GROUP BY.
  const auto [named, is_new] = walk.numbers.try_emplace(text, fmt::format("n{}", walk.numbers.size()));
  const sql::PgType* place = probed(walk, named->second, is_new);
  if (place != nullptr && place->category == 'N' && !place->name.starts_with("float"))
    walk.replace(0, concat("(", text, ")"));
}

}  // namespace

std::size_t parameter_number(const sql::Token& token) {
  if (token.kind != sql::Token::Kind::word || !token.typed.starts_with('$')) return 0;
  return static_cast<std::size_t>(parse_integer(token.typed.substr(1)).value_or(0));
}

Result<void> spell_text(Walk& walk) {
  const sql::Token& token = walk.token();
  const std::string text = token.value();
  const std::size_t type = cast_ahead(walk);
  const bool is_bytes = type > 0 && walk.token(type).is("bytea");
  const bool is_array = type > 0 ? walk.token(type + 1).is("[") : is_in_any(walk);
  if (token.has_numeric_escape())
    return with_state(state::not_supported, "Write the character itself, and not its number");
  if (is_array && text.starts_with('{') && !walk.is_on_spark()) return spell_array(walk, text, is_bytes);
  if (type == 0 && is_hex_text(text)) return spell_hex(walk, text);
  if (is_bytes && !is_array) {
    CARBON_ASSIGN(std::string bytes, bytes_expression(text));
    walk.replace(0, std::move(bytes));
  } else if (walk.is_on_spark()) {
    walk.replace(0, walk.asked.dialect.text(text));
  } else if (type == 0 && is_fraction(text)) {
    spell_fraction(walk, text);
  }
  return {};
}

Result<void> spell_parameter(Walk& walk) {
  const std::size_t number = parameter_number(walk.token());
  if (number > walk.asked.values.size())
    return with_state(state::no_parameter, fmt::format("There is no parameter ${}", number));
  const Value& given = walk.asked.values[number - 1];
  const bool is_untyped_list = given.type == 0 && is_in_any(walk);
  const bool asks_for_item = is_untyped_list && walk.asked.only_describes && !given.text;
  if (asks_for_item) walk.spelling.edits.replace(walk.before(2), "");
  const auto [known, is_new] = walk.expressions.try_emplace(number);
  if (is_new) {
    Value value = given;
    if (is_untyped_list && !asks_for_item) value.type = sql::pg_type(std::to_underlying(sql::Pg::text))->array;
    const bool is_term = is_one_of(walk.before(), {"+", "-"}) || is_one_of(walk.token(1), {"+", "-"});
    if (value.type == 0 && is_term && value.text) {
      if (is_fraction(*value.text)) value.type = std::to_underlying(sql::Pg::numeric);
      if (const auto whole = parse_integer(*value.text))
        value.type = std::to_underlying(std::in_range<std::int32_t>(*whole) ? sql::Pg::int4 : sql::Pg::int8);
    }
    CARBON_ASSIGN(Argument argument,
                  argument_for(asks_for_item ? item_name(number) : parameter_name(number), value, walk.asked.dialect));
    walk.spelling.parameters.push_back(std::move(argument.parameter));
    known->second = std::move(argument.expression);
  }
  walk.replace(0, known->second);
  return {};
}

}  // namespace carbon::pgwire
