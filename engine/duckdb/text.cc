#include "engine/duckdb/text.h"

#include <ranges>

#include "base/text.h"

namespace carbon::engine::duck {
namespace {

std::string quoted(std::string_view text, char quote) {
  std::string out(1, quote);
  for (const char c : text) out.append(c == quote ? 2 : 1, c);
  return out + quote;
}

bool is_word_byte(char c) { return is_ascii_alnum(c) || c == '_' || c == '$' || static_cast<unsigned char>(c) >= 0x80; }

struct Word {
  std::string value;
  std::size_t end;
};

std::optional<Word> word_at(const std::string& sql, std::size_t start) {
  Word word{.end = start};
  if (sql[start] != '"') {
    while (is_word_byte(sql[word.end])) word.value += sql[word.end++];
    return word.value.empty() ? std::nullopt : std::optional(word);
  }
  for (++word.end; word.end < sql.size(); word.value += sql[word.end++]) {
    if (sql[word.end] != '"') continue;
    ++word.end;
    if (sql[word.end] != '"') return word;
  }
  return std::nullopt;
}

}  // namespace

std::string quoted_name(std::string_view name) { return quoted(name, '"'); }
std::string quoted_text(std::string_view text) { return quoted(text, '\''); }

Text::Text(std::string sql) : sql_(std::move(sql)), tokens_(token_starts(sql_)) {
  std::string word_before;
  bool continues = false;
  for (const std::size_t start : tokens_) {
    const std::optional<Word> word = word_at(sql_, start);
    if (word && !continues) names_.push_back({.word_before = word_before});
    if (word) {
      names_.back().parts.push_back(word->value);
      names_.back().starts.push_back(start);
      names_.back().end = word->end;
    }
    continues = sql_[start] == '.' && !word_before.empty();
    word_before = word ? to_lower(word->value) : "";

    const char before = start > 0 ? sql_[start - 1] : ' ';
    if (sql_[start] != ':' || !is_word_byte(sql_[start + 1]) || is_word_byte(before)) continue;
    const Word name = word_at(sql_, start + 1).value();
    if (!std::string_view("'\")]").contains(before)) markers_.push_back({name.value, start, name.end});
  }
}

void Text::drop_semicolon() {
  for (const std::size_t start : std::views::reverse(tokens_)) {
    if (sql_[start] != ';') return;
    edits.replace(start, start + 1, "");
  }
}

catalog::TypedName Text::typed(const Dotted& name) const {
  catalog::TypedName typed;
  for (const auto& [part, start] : std::views::zip(name.parts, name.starts)) typed.add(part, sql_[start] != '"');
  return typed;
}

}  // namespace carbon::engine::duck
