#include "pgwire/spelling/walk.h"

namespace carbon::pgwire {
namespace {

/// The right side of a LIKE or a `~`, as far as it has been read.
struct Pattern {
  bool is_regex = false;
  std::size_t start = 0;
  std::size_t backslashes_before = 0;
  bool wants_operand = true;

  /// It is operands with `||` between them.
  bool goes_on_with(const sql::Token& token, const sql::Token& last) {
    const bool joins = is_one_of(token, {"|", ":", "."});
    const bool goes_on =
        wants_operand || joins || is_one_of(token, {"[", "varying"}) || (token.is("(") && last.is_name());
    wants_operand = joins;
    return goes_on;
  }
};

void finish(Walk& walk, const Pattern& pattern, std::size_t backslashes) {
  sql::Edits& edits = walk.spelling.edits;
  if (pattern.is_regex) {
    edits.insert(pattern.start, "('(?s).*(?:' || ");
    edits.insert(walk.before().end(), " || ').*')");
  } else if (backslashes > pattern.backslashes_before && !walk.token().is("escape")) {
    edits.insert(walk.before().end(), " ESCAPE '\\' ");
  }
}

}  // namespace

// In PostgreSQL a backslash escapes in a LIKE, and `~` matches any part of a text. Spark has the first too, and no
// second.
void spell_patterns(Walk& walk) {
  if (walk.is_on_spark()) return;
  std::vector<std::optional<Pattern>> open(1);  // for each depth of brackets
  std::size_t backslashes = 0;
  const bool is_bound_with_one = std::ranges::any_of(
      walk.asked.values, [](const Value& value) { return value.text && value.text->contains('\\'); });
  for (walk.at = 0; walk.at < walk.tokens.size(); ++walk.at) {
    const sql::Token& token = walk.token();
    std::optional<Pattern>& pattern = open.back();
    const bool is_no_operand =
        token.kind == sql::Token::Kind::end || is_one_of(token, {"any", "all", "some", "case", ")", "]"});
    if (pattern && pattern->wants_operand && is_no_operand) pattern.reset();
    if (pattern && !pattern->goes_on_with(token, walk.before()))
      finish(walk, *std::exchange(pattern, std::nullopt), backslashes);
    const bool is_text = token.kind == sql::Token::Kind::text;
    if (is_text ? token.typed.contains('\\') : is_bound_with_one && parameter_number(token) > 0) ++backslashes;
    const bool is_regex = token.is("~") && !walk.before().is("~") && !walk.asked.is_catalog &&
                          (walk.token(1).kind == sql::Token::Kind::text || parameter_number(walk.token(1)) > 0);
    if (is_one_of(token, {"(", "["})) open.emplace_back();
    if (is_one_of(token, {")", "]"}) && open.size() > 1) open.pop_back();
    if (is_regex || is_one_of(token, {"like", "ilike"}) || walk.likes.contains(walk.at))
      open.back() = {is_regex, walk.token(1).start, backslashes};
  }
}

}  // namespace carbon::pgwire
