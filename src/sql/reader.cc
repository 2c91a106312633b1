#include "sql/reader.h"

#include <algorithm>

#include "base/text.h"

namespace carbon::sql {

Reader::Reader(std::string_view text, const Dialect& dialect, std::span<const Parameter> parameters, Place place)
    : lexer_(text, dialect),
      next_(lexer_.next()),
      parameters_(parameters),
      place_(place ? std::move(place) : std::bind_front(place_in, text)) {}

Token Reader::next() {
  taken_end_ = next_.end();
  return std::exchange(next_, lexer_.next());
}

bool Reader::is_at(std::string_view words) const {
  Lexer ahead = lexer_;
  Token token = next_;
  for (const auto word : std::views::split(words, ' ')) {
    if (!token.is(std::string_view(word))) return false;
    token = ahead.next();
  }
  return true;
}

bool Reader::take(std::string_view words) {
  if (!is_at(words)) return false;
  for (auto left = std::ranges::count(words, ' '); left >= 0; --left) next();
  return true;
}

bool Reader::take_any(std::initializer_list<std::string_view> choices) {
  return std::ranges::any_of(choices, [&](std::string_view words) { return take(words); });
}

bool Reader::is_at_end() const {
  Lexer ahead = lexer_;
  Token token = next_;
  while (token.is(";")) token = ahead.next();
  return token.kind == Token::Kind::end;
}

Failure Reader::refuse(std::string_view message) const { return bad_request("{}{}", message, place_(next_.start)); }

Failure Reader::expected(std::string_view what) const {
  const std::string found = is_at_end() ? "the end" : concat("\"", next_.typed.substr(0, 40), "\"");
  return refuse(concat("Expected ", what, ", but found ", found));
}

Result<void> Reader::expect(std::string_view words) {
  if (!take(words)) return expected(to_upper(words));
  return {};
}

Result<void> Reader::expect_end() const {
  if (is_at_end()) return {};
  if (next_.is(";")) return refuse("A request takes one statement, and this has more");
  return expected("the end of the statement");
}

Result<catalog::TypedName> Reader::name(std::string_view what) {
  catalog::TypedName name;
  do {
    if (!next_.is_name()) return expected(what);
    const Token part = next();
    name.add(part.value(), part.kind == Token::Kind::word);
  } while (take("."));
  return name;
}

Result<std::optional<std::string>> Reader::take_parameter() {
  if (!take(":")) return std::nullopt;
  const auto given = std::ranges::find(parameters_, next_.typed, &Parameter::name);
  if (given == parameters_.end() || !given->value)
    return refuse(concat("The parameter :", next_.typed, " has no value"));
  next();
  return given->value;
}

Result<std::string> Reader::text(std::string_view what) {
  CARBON_ASSIGN(const std::optional<std::string> given, take_parameter());
  if (given) return *given;
  if (next_.kind != Token::Kind::text && !next_.has_escapes) return expected(concat(what, " in single quotes"));
  if (next_.has_numeric_escape()) return refuse("Write the character itself, and not its number");
  return next().value();
}

Result<std::int64_t> Reader::integer(std::string_view what) {
  CARBON_ASSIGN(const std::optional<std::string> given, take_parameter());
  const std::string sign = !given && take("-") ? "-" : "";
  const std::optional<std::int64_t> number = parse_integer(given.value_or(sign + next_.value()));
  if (!number) return given ? refuse(concat("\"", *given, "\" is not ", what)) : expected(what);
  if (!given) next();
  return *number;
}

}  // namespace carbon::sql
