#include "cli/sql/script.h"

#include <algorithm>
#include <utility>

#include "base/text.h"

namespace carbon::cli {
namespace {

constexpr std::size_t open = std::string_view::npos;

/// Each gives the length of what the text starts with: 0 if it starts with something else, and `open` if that has no
/// end.

std::size_t comment_length(std::string_view text) {
  if (text.starts_with("--")) return std::min(text.find_first_of("\r\n"), text.size());
  if (!text.starts_with("/*")) return 0;
  int depth = 0;
  for (std::size_t at = 0; at < text.size(); ++at) {
    const std::string_view pair = text.substr(at, 2);
    if (pair != "/*" && pair != "*/") continue;
    depth += pair == "/*" ? 1 : -1;
    if (depth == 0) return at + 2;
    ++at;
  }
  return open;
}

std::size_t dollar_quote_length(std::string_view text) {
  const auto* end = std::find_if(text.begin() + 1, text.end(), [](char c) { return !is_ascii_alnum(c) && c != '_'; });
  if (text.front() != '$' || end == text.end() || *end != '$') return 0;
  const std::string_view mark(text.begin(), end + 1);
  const std::size_t close = text.find(mark, mark.size());
  return close == open ? open : close + mark.size();
}

std::size_t quote_length(std::string_view text, bool has_escapes) {
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == text.front()) {
      if (at + 1 == text.size() || text[at + 1] != text.front()) return at + 1;
      ++at;
    } else if (has_escapes && text[at] == '\\') {
      ++at;
    }
  }
  return open;
}

/// `word` is the one just before the text.
std::size_t token_length(std::string_view text, std::string_view word, bool is_spark) {
  if (text.front() == '`' && is_spark) return quote_length(text, false);
  if (text.front() == '\'' || text.front() == '"') {
    return quote_length(text, is_spark ? !equal_ignoring_case(word, "r") : equal_ignoring_case(word, "e"));
  }
  if (!is_spark && word.empty() && text.front() == '$') return std::max<std::size_t>(1, dollar_quote_length(text));
  const auto* end = std::ranges::find_if(text, [](char c) { return !is_ascii_alnum(c) && c != '_'; });
  return std::max<std::size_t>(1, static_cast<std::size_t>(end - text.begin()));
}

}  // namespace

Script split_script(std::string_view text, std::string_view engine) {
  Script script;
  std::size_t line = 1;
  std::string_view word;
  while (!text.empty()) {
    const std::size_t comment = comment_length(text);
    const std::string_view token = text.substr(0, comment > 0 ? comment : token_length(text, word, engine == "spark"));
    Script::Piece& piece = script.rest;
    if (token == ";") {
      if (!piece.text.empty()) script.statements.push_back(std::exchange(piece, {}));
    } else if (!piece.text.empty() || comment == open || (comment == 0 && !trim(token).empty())) {
      if (piece.text.empty()) piece.line = line;
      piece.text += token;
    }
    word = is_ascii_alnum(token.front()) || token.front() == '_' ? token : "";
    line += static_cast<std::size_t>(std::ranges::count(token, '\n'));
    text.remove_prefix(token.size());
  }
  return script;
}

}  // namespace carbon::cli
