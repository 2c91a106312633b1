#include "sql/script.h"

#include <algorithm>

#include "base/text.h"
#include "sql/reader.h"

namespace carbon::sql {

std::vector<Script::Piece> Script::all() && {
  if (!rest.text.empty()) statements.push_back(std::move(rest));
  return std::move(statements);
}

Script split_script(std::string_view text, const Dialect& dialect) {
  Script script;
  Reader reader(text, dialect);
  std::size_t line = 1;
  for (std::size_t counted = 0; reader.peek().kind != Token::Kind::end;) {
    if (reader.take(";")) continue;
    const std::size_t start = reader.peek().start;
    line += static_cast<std::size_t>(std::ranges::count(text.substr(counted, start - counted), '\n'));
    counted = start;
    const auto skip_to = [&](std::string_view words) {
      while (reader.peek().kind != Token::Kind::end && !reader.is_at(words)) reader.next();
    };
    while (reader.peek().kind != Token::Kind::end && !reader.is_at(";") && !reader.is_at("as begin atomic") &&
           (reader.peek().start != start || !reader.is_at("begin atomic")))
      reader.next();
    if (!reader.is_at(";")) {
      skip_to("; end");
      reader.next();
    }
    skip_to(";");
    Script::Piece piece{std::string(text.substr(start, reader.peek().start - start)), line, start};
    (reader.take(";") ? script.statements.emplace_back() : script.rest) = std::move(piece);
  }
  return script;
}

}  // namespace carbon::sql
