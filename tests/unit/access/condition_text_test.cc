#include "access/condition_text.h"

#include <random>

#include "support.h"

namespace carbon::access {
namespace {

/// The filter as Carbon shows it after reading it.
std::string filter_as_shown(std::string_view typed) {
  std::vector<std::string> columns;
  const auto bind = [&](Condition leaf) -> Result<Condition> {
    if (!std::ranges::contains(columns, leaf.column)) columns.push_back(leaf.column);
    leaf.field_id = static_cast<std::int32_t>(std::ranges::find(columns, leaf.column) - columns.begin());
    return leaf;
  };
  const Condition bound = testing::must(testing::must(parse_condition_text(typed)).map(bind));
  return condition_text(bound, [&](std::int32_t id) { return columns.at(static_cast<std::size_t>(id)); });
}

TEST(ConditionText, AFilterInTheUsualSpellingIsShownAsItWasTyped) {
  for (const char* text : {"TRUE",
                           "FALSE",
                           "a < 1",
                           "a <= -1",
                           "a > 'it''s'",
                           "a >= 1",
                           "a = true",
                           "a <> 1",
                           "a IS DISTINCT FROM 1",
                           "a IN (1, 2)",
                           "a NOT IN (1, 2)",
                           "a IS NULL",
                           "a.b IS NOT NULL",
                           "isnan(a)",
                           "NOT isnan(a)",
                           "starts_with(a, 'x')",
                           "NOT starts_with(a, 'x')",
                           "is_member('o''s')",
                           "NOT is_member('staff')",
                           "a = current_user()",
                           "a IN (current_groups())",
                           "a = attribute('k''')",
                           "a = 1 OR b = 2 AND c = 3",
                           "(a = 1 OR b = 2) AND c = 3",
                           "(a < 1 AND b < 2) IS NOT TRUE",
                           R"("a ""b""" = 1)",
                           R"("null" = 1)",
                           R"("1st" = 1)"})
    EXPECT_EQ(filter_as_shown(text), text);
}

TEST(ConditionText, AnotherSpellingKeepsItsMeaningInSql) {
  constexpr auto cases = std::to_array<std::array<const char*, 2>>({
      {"5 < a", "a > 5"},
      {"a != 1;", "a <> 1"},
      {"a", "a = true"},
      {"not a -- a comment", "a <> true"},
      {"`a b` == DATE '2024-02-29'", R"("a b" = '2024-02-29')"},
      {"a = 0.10000000000000000001", "a = '0.10000000000000000001'"},
      {"a LIKE 'x%'", "starts_with(a, 'x')"},
      {"a BETWEEN 1 AND 2", "a >= 1 AND a <= 2"},
      {"a NOT BETWEEN 1 AND 2", "a < 1 OR a > 2"},
      {"NOT (a = 1 OR b IS NULL)", "a <> 1 AND b IS NOT NULL"},
      {"NOT (a IN (1) AND b > 2)", "a NOT IN (1) OR b <= 2"},
      {"a IS NOT DISTINCT FROM 1", "a = 1"},
      {"a IS NOT FALSE", "a IS DISTINCT FROM false"},
      {"a = 1 OR TRUE", "TRUE"},
  });
  for (const auto& [typed, shown] : cases) EXPECT_EQ(filter_as_shown(typed), shown) << typed;
}

TEST(ConditionText, SqlThatIsMoreThanAFilterOnColumnsIsRefused) {
  constexpr auto cases = std::to_array<std::array<const char*, 2>>({
      {"a = 1; DROP TABLE t", "AND, OR or its end"},
      {"a = 1) OR (TRUE", "AND, OR or its end"},
      {R"(a = 'x\'' OR TRUE)", "a closing quote"},
      {"a = b", "a value"},
      {"a IN (SELECT 1)", "FROM"},
      {"a IN (SELECT b, c FROM s.t)", "FROM"},
      {"a IN (SELECT b FROM s.t JOIN s.u ON true)", "one column from one table"},
      {"a IN (SELECT b FROM s.t WHERE c = 1 UNION SELECT b FROM s.u)", "one column from one table"},
      {"lower(a) = 'x'", "cannot call the function lower"},
      {"a = NULL", "use IS NULL"},
      {"a LIKE '%x'", "only a start"},
      {"a LIKE 'x_%'", "only a start"},
      {"a = current_groups()", "is a list"},
      {"", "ends where it needs a column"},
  });
  for (const auto& [typed, reason] : cases)
    EXPECT_TRUE(testing::fails(parse_condition_text(typed), ErrorKind::bad_request, reason)) << typed;
}

TEST(ConditionText, AnyNameAndAnyTextAreReadBackTheSame) {
  constexpr auto pieces = std::to_array<std::string_view>(
      {"\"", "`", "'", "\\", ".", " ", "\n", "--", "${a}", "a", "1", "not", "date", "isnan", "表", {"\0", 1}});
  std::mt19937 random(18);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  const auto some_text = [&] {
    std::string text;
    for (std::size_t left = 1 + (random() % 4); left > 0; --left) text += pieces.at(random() % pieces.size());
    return text;
  };
  for (int round = 0; round < 2000; ++round) {
    const std::string column = some_text();
    const Condition leaf{.test = access::Test::eq, .operands = {Operand::literal(json::Value(some_text()))}};
    const std::string text = condition_text(leaf, [&](std::int32_t) { return std::optional(column); });
    const Condition read = testing::must(parse_condition_text(text));
    ASSERT_TRUE(read.test == leaf.test && read.column == column && read.operands == leaf.operands) << text;
  }
}

}  // namespace
}  // namespace carbon::access
