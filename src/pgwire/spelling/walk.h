#pragma once

#include "pgwire/spelling/spelling.h"

/// The parts of a Spelling's making. Each `spell_` function looks at the token that the walk is at.
namespace carbon::pgwire {

class Walk {
 public:
  explicit Walk(const Spelling::Request& request) : asked(request), tokens(tokens_of(request.text)) {}

  /// Beyond either end, each gives the end.
  const sql::Token& token(std::size_t ahead = 0) const { return tokens[std::min(at + ahead, tokens.size() - 1)]; }
  const sql::Token& before(std::size_t back = 1) const { return back > at ? tokens.back() : tokens[at - back]; }
  /// What stands before the innermost open bracket.
  const sql::Token& call() const { return calls.empty() ? tokens.back() : *calls.back(); }
  bool is_on_spark() const { return &asked.dialect == &sql::spark_dialect; }

  /// Of this token and `more` after it, which the walk then skips.
  void replace(std::size_t more, std::string with) {
    spelling.edits.replace(token().start, token(more).end(), std::move(with));
    at += more;
  }

  const Spelling::Request& asked;
  const std::vector<sql::Token> tokens;
  std::size_t at = 0;
  std::vector<const sql::Token*> calls;
  bool has_passed_as = false;                      ///< outside brackets
  std::map<std::size_t, std::string> expressions;  ///< of the parameters so far
  std::map<std::string, std::string> numbers;      ///< the name under which each number in quotes is probed
  std::set<std::size_t> likes;                     ///< the last tokens of operators that have become a LIKE
  Spelling spelling;
};

/// 0 unless it is a `$1` or the like.
std::size_t parameter_number(const sql::Token& token);

Result<void> spell_text(Walk& walk);
Result<void> spell_parameter(Walk& walk);
void spell_name(Walk& walk);
/// At the end of a call.
Result<void> spell_time_format(Walk& walk);
/// Of all tokens, once the others are done.
void spell_patterns(Walk& walk);

}  // namespace carbon::pgwire
