#include "sql/lexer.h"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <random>

namespace carbon::sql {
namespace {

using ::testing::ElementsAre;

std::vector<std::string> values_in(std::string_view text, const Dialect& dialect) {
  std::vector<std::string> values;
  Lexer lexer(text, dialect);
  for (Token token = lexer.next(); token.kind != Token::Kind::end; token = lexer.next())
    values.push_back(token.value());
  return values;
}

TEST(SqlLexer, QuotesAndEscapesAreThoseOfTheDialect) {
  EXPECT_THAT(values_in(R"('a''\' E'b\'\n' $x$c$$'$x$ "d""" `e``` -- f)", duckdb_dialect),
              ElementsAre("a'\\", "b'\n", "c$$'", "d\"", "e`"));
  EXPECT_THAT(values_in(R"('a\'' r'b\' "c\"" /* d /* e */ f */ é.1)", spark_dialect),
              ElementsAre("a'", "b\\", "c\"", "é", ".", "1"));
}

TEST(SqlLexer, NoLiteralOrCommentIsLeftInARedactedStatement) {
  EXPECT_EQ(without_literals("SELECT \"a\", 'b', -1.5e3 /* c */ FROM t2 WHERE d = 'open", duckdb_dialect),
            "SELECT \"a\", ?, -?.? FROM t2 WHERE d = ?");
  EXPECT_EQ(without_literals("SELECT \"a\", `b` -- c", spark_dialect), "SELECT ?, `b` ");
}

TEST(SqlLexer, AnyTextIsCutIntoTokensThatMoveOnAndHaveAValue) {
  constexpr std::string_view letters = "'\"`$\\eEr-/*; \n1a\xC3";
  std::mt19937 random(7);  // NOLINT(*-random-generator-seed,cert-*): it must repeat
  for (int round = 0; round < 20'000; ++round) {
    std::string text;
    for (auto length = random() % 10; length > 0; --length) text += letters[random() % letters.size()];
    const Dialect& dialect = round % 2 == 0 ? duckdb_dialect : spark_dialect;
    ASSERT_LE(values_in(text, dialect).size(), text.size()) << text;
    ASSERT_LE(without_literals(text, dialect).size(), text.size()) << text;
  }
}

TEST(SqlLexer, APlaceCountsCharacters) { EXPECT_EQ(place_in("a\né😀 b", 9), " (line 2, column 4)"); }

}  // namespace
}  // namespace carbon::sql
