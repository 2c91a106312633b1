#include "cli/sql/script.h"

#include <algorithm>

#include "base/text.h"
#include "sql/reader.h"

namespace carbon::cli {

Script split_script(std::string_view text, const sql::Dialect& dialect) {
  Script script;
  sql::Reader reader(text, dialect);
  std::size_t line = 1;
  for (std::size_t counted = 0; !reader.is_at_end();) {
    if (reader.take(";")) continue;
    const std::size_t start = reader.peek().start;
    line += static_cast<std::size_t>(std::ranges::count(text.substr(counted, start - counted), '\n'));
    counted = start;
    const auto skip_to = [&](std::string_view words) {
      while (reader.peek().kind != sql::Token::Kind::end && !reader.is_at(words)) reader.next();
    };
    if (reader.is_at("begin atomic")) {
      skip_to("; end");
      reader.next();
    }
    skip_to(";");
    Script::Piece piece{std::string(text.substr(start, reader.peek().start - start)), line};
    (reader.take(";") ? script.statements.emplace_back() : script.rest) = std::move(piece);
  }
  return script;
}

}  // namespace carbon::cli
