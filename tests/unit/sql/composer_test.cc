#include "sql/composer.h"

#include <random>

#include "sql/dialects.h"
#include "sql/predicates.h"

namespace carbon::sql {
namespace {

using testing::engines;
using testing::fails;
using testing::field_of;
using testing::must;
using testing::Sql;
using testing::struct_field;

/// Reads a quoted name as both engines' lexers do: a doubled quote is a quote, and a backslash is no escape. Nothing
/// unless the name ends exactly where the text does.
std::optional<std::string> read_quoted_name(std::string_view text, char quote) {
  if (!text.starts_with(quote)) return std::nullopt;
  std::string name;
  for (std::size_t at = 1; at < text.size(); ++at) {
    if (text[at] == quote) {
      if (++at == text.size()) return name;
      if (text[at] != quote) return std::nullopt;
    }
    name += text[at];
  }
  return std::nullopt;
}

/// A test of the column `x`, with a JSON list of literals.
Result<std::string> predicate_on(std::string_view engine, std::string_view type, std::string_view test,
                                 const json::Value& literals, bool negated = false) {
  access::Condition leaf{.test = access::test_names.parse(test).value()};
  for (const json::Value& each : literals.as_array()) leaf.operands.push_back(access::Operand::literal(each));
  Composer composer(testing::dialect_of(engine));
  CARBON_ASSIGN(std::string text, test_sql(composer, {"x", "x", must(iceberg::parse_type_name(type))}, leaf, negated));
  return testing::with_values(std::move(composer).finish(std::move(text)));
}

struct PredicateCase {
  const char* type;
  const char* test;
  const char* literals;
  Sql expected;
};

void expect_predicates(std::initializer_list<PredicateCase> cases, bool negated = false) {
  for (const auto& [type, test, literals, expected] : cases) {
    for (const std::string_view engine : engines) {
      EXPECT_EQ(must(predicate_on(engine, type, test, testing::parsed(literals), negated)), expected.on(engine))
          << engine << ": " << type << " " << test << " " << literals;
    }
  }
}

TEST(Composer, EachEngineHasItsOwnQuoteAndOnlyThatIsDoubled) {
  const std::string name = R"(a"b`c'd\e ${f} é)";
  EXPECT_EQ(Composer(testing::dialect_of("duckdb")).quoted(name), R"("a""b`c'd\e ${f} é")");
  EXPECT_EQ(Composer(testing::dialect_of("spark")).quoted(name), R"(`a"b``c'd\e ${f} é`)");
}

TEST(Composer, AnyQuotedNameIsReadBackAsOneNameAndTheSame) {
  constexpr auto pieces =
      std::to_array<std::string_view>({"\"", "`", "'", "\\", ".", " ", "\n", "--", "${a}", "a", "表", {"\0", 1}});
  std::mt19937 random(18);  // NOLINT(bugprone-random-generator-seed): a failure must repeat
  for (int round = 0; round < 2000; ++round) {
    std::string name;
    for (std::size_t left = random() % 8; left > 0; --left) name += pieces.at(random() % pieces.size());
    ASSERT_EQ(read_quoted_name(Composer(testing::dialect_of("duckdb")).quoted(name), '"'), name);
    ASSERT_EQ(read_quoted_name(Composer(testing::dialect_of("spark")).quoted(name), '`'), name);
  }
}

TEST(Composer, ATableIsNamedByIdsInOneLevel) {
  const catalog::Tenant tenant{.id = TenantId::parse(std::string(32, 'a')).value(), .name = "acme", .env = "prod"};
  const Sql expected{"`prod.w_aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa`.ds_bbbbbbbbbbbbbbbbbbbbbbbbbbbbbbbb"};
  for (const std::string_view engine : engines)
    EXPECT_EQ(Composer(testing::dialect_of(engine)).table(tenant, ObjectId::parse(std::string(32, 'b')).value()),
              expected.on(engine));
}

TEST(Composer, APathQuotesEachLevelAndIsRefusedWhereASiblingDiffersInLetterCaseAlone) {
  const iceberg::Schema schema{
      .fields = {struct_field(1, "a.b", {field_of(2, "c d", "int"), field_of(3, "e", "int"), field_of(4, "E", "int")}),
                 field_of(5, "e", "int"), struct_field(6, "twin", {field_of(7, "f", "int")}),
                 field_of(8, "Twin", "int")}};
  const auto index = must(iceberg::SchemaIndex::of(schema));
  for (const std::string_view engine : engines) {
    const auto path = [&](std::int32_t id) {
      return Composer(testing::dialect_of(engine)).path_of(schema, *index.find(id));
    };
    EXPECT_EQ(must(path(2)), Sql{"`a.b`.`c d`"}.on(engine));
    EXPECT_EQ(must(path(5)), Sql{"`e`"}.on(engine));
    for (const std::int32_t id : {3, 4, 7, 8})
      EXPECT_TRUE(fails(path(id), ErrorKind::unprocessable, "cannot tell")) << id;
  }
}

TEST(Composer, TextIsBoundAsItIsAndEachValueHasAMarkerOfItsOwn) {
  for (const std::string_view engine : engines) {
    Composer composer(testing::dialect_of(engine));
    const iceberg::Type string{iceberg::TypeKind::string};
    EXPECT_EQ(composer.parameter(string, testing::awkward_text()), ":v0");
    EXPECT_EQ(composer.parameter(string, std::string()), ":v1");
    EXPECT_EQ(testing::with_values(std::move(composer).finish(":v0 :v1")),
              "<STRING " + testing::awkward_text() + "> <STRING >");
  }
}

TEST(Predicates, ANullFailsEachComparison) {
  expect_predicates({
      {"int", "lt", "[5]", {"(x IS NOT NULL AND x < <BIGINT 5>)"}},
      {"int", "lt-eq", "[5]", {"(x IS NOT NULL AND x <= <BIGINT 5>)"}},
      {"int", "gt", "[5]", {"(x IS NOT NULL AND x > <BIGINT 5>)"}},
      {"int", "gt-eq", "[5]", {"(x IS NOT NULL AND x >= <BIGINT 5>)"}},
      {"int", "eq", "[5]", {"(x IS NOT NULL AND x IN (<BIGINT 5>))"}},
      {"int", "in", "[7, 5, 7]", {"(x IS NOT NULL AND x IN (<BIGINT 5>, <BIGINT 7>))"}},
      {"int", "in", "[]", {"(x IS NOT NULL AND false)"}},
      {"int", "is-null", "[]", {"x IS NULL"}},
      {"int", "not-null", "[]", {"x IS NOT NULL"}},
      {"string",
       "starts-with",
       R"(["a%_"])",
       {"(x IS NOT NULL AND starts_with(x, <STRING a%_>))", "(x IS NOT NULL AND startswith(x, <STRING a%_>))"}},
  });
}

TEST(Predicates, ANullPassesEachTestThatStartsWithNot) {
  expect_predicates({
      {"int",
       "not-eq",
       "[5]",
       {"(x IS NULL OR NOT x IN (<BIGINT 5>))", "CASE WHEN x IS NOT NULL AND x IN (<BIGINT 5>) THEN 0 ELSE 1 END = 1"}},
      {"int",
       "not-in",
       "[5, 7]",
       {"(x IS NULL OR NOT x IN (<BIGINT 5>, <BIGINT 7>))",
        "CASE WHEN x IS NOT NULL AND x IN (<BIGINT 5>, <BIGINT 7>) THEN 0 ELSE 1 END = 1"}},
      {"int", "not-in", "[]", {"(x IS NULL OR NOT false)", "CASE WHEN x IS NOT NULL AND false THEN 0 ELSE 1 END = 1"}},
      {"double", "not-nan", "[]", {"CASE WHEN x IS NOT NULL AND isnan(x) THEN 0 ELSE 1 END = 1"}},
      {"string",
       "not-starts-with",
       R"(["a"])",
       {"(x IS NULL OR NOT starts_with(x, <STRING a>))",
        "CASE WHEN x IS NOT NULL AND startswith(x, <STRING a>) THEN 0 ELSE 1 END = 1"}},
  });
}

TEST(Predicates, ANegatedTestHoldsForExactlyTheOtherRows) {
  expect_predicates(
      {
          {"int",
           "lt",
           "[5]",
           {"(x IS NULL OR NOT x < <BIGINT 5>)", "CASE WHEN x IS NOT NULL AND x < <BIGINT 5> THEN 0 ELSE 1 END = 1"}},
          {"int", "not-eq", "[5]", {"(x IS NOT NULL AND x IN (<BIGINT 5>))"}},
          {"int", "is-null", "[]", {"x IS NOT NULL"}},
          {"int", "not-null", "[]", {"x IS NULL"}},
          {"float", "not-nan", "[]", {"CASE WHEN x IS NOT NULL AND isnan(x) THEN 1 ELSE 0 END = 1"}},
          {"double",
           "gt",
           "[1]",
           {"CASE WHEN x IS NOT NULL AND x > <DOUBLE 1.0> AND NOT isnan(x) THEN 0 ELSE 1 END = 1"}},
      },
      true);
}

TEST(Predicates, NanIsNeitherAboveNorBelowANumber) {
  expect_predicates({
      {"double", "gt", "[0.1]", {"(x IS NOT NULL AND x > <DOUBLE 0.1> AND NOT isnan(x))"}},
      // The digits are those of the float that is nearest to 0.1.
      {"float", "eq", "[0.1]", {"(x IS NOT NULL AND x IN (<FLOAT 0.10000000149011612>) AND NOT isnan(x))"}},
      {"double", "is-nan", "[]", {"CASE WHEN x IS NOT NULL AND isnan(x) THEN 1 ELSE 0 END = 1"}},
  });
}

TEST(Predicates, AnInfinityIsBoundInTheSpellingThatEnginesTake) {
  expect_predicates({
      {"double", "lt", R"(["Infinity"])", {"(x IS NOT NULL AND x < <DOUBLE Infinity> AND NOT isnan(x))"}},
      {"float", "gt", R"(["-inf"])", {"(x IS NOT NULL AND x > <FLOAT -Infinity> AND NOT isnan(x))"}},
  });
}

TEST(Predicates, ALiteralIsBoundWithTheTypeOfItsColumn) {
  constexpr auto cases = std::to_array<std::array<const char*, 3>>({
      {"boolean", "[true]", "<BOOLEAN true>"},
      {"int", R"(["-7"])", "<BIGINT -7>"},
      {"long", "[-9223372036854775808]", "<BIGINT -9223372036854775808>"},
      {"decimal(9,2)", "[-0.5]", "<DECIMAL(38,2) -0.50>"},
      {"decimal(38,0)", R"(["99999999999999999999999999999999999999"])",
       "<DECIMAL(38,0) 99999999999999999999999999999999999999>"},
      {"date", R"(["2024-02-29"])", "<DATE 2024-02-29>"},
      {"time", R"(["09:30:00.25"])", "CAST(<STRING 09:30:00.250000> AS TIME)"},
      {"timestamp", R"(["1969-12-31T23:59:59.999999"])", "<TIMESTAMP_NTZ 1969-12-31T23:59:59.999999>"},
      {"timestamptz", R"(["2024-03-01T01:00:00+02:00"])", "<TIMESTAMP 2024-02-29T23:00:00.000000+00:00>"},
      {"timestamp_ns", R"(["2024-02-29T00:00:00.000000001"])",
       "CAST(<STRING 2024-02-29T00:00:00.000000001> AS TIMESTAMP_NS)"},
      {"string", R"(["5"])", "<STRING 5>"},
      {"binary", R"(["00ff"])", "unhex(<STRING 00FF>)"},
      {"fixed[2]", R"(["2700"])", "unhex(<STRING 2700>)"},
  });
  for (const auto& [type, literals, bound] : cases)
    expect_predicates({{type, "eq", literals, {std::string("(x IS NOT NULL AND x IN (") + bound + "))"}}});
}

TEST(Predicates, AUuidIsComparedAsLowerCaseText) {
  expect_predicates(
      {{"uuid",
        "gt",
        R"(["F0000000-0000-4000-8000-00000000000A"])",
        {"(x IS NOT NULL AND lower(CAST(x AS STRING)) > <STRING f0000000-0000-4000-8000-00000000000a>)"}}});
}

TEST(Predicates, ALiteralThatTheTypeCannotHoldIsNotRoundedIntoAMatch) {
  expect_predicates({
      {"int", "eq", "[1.5]", {"(x IS NOT NULL AND false)"}},
      {"int", "lt", "[1.5]", {"(x IS NOT NULL AND x <= <BIGINT 1>)"}},
      {"int", "gt-eq", "[-1.5]", {"(x IS NOT NULL AND x > <BIGINT -2>)"}},
      {"int", "lt", "[2147483648]", {"(x IS NOT NULL AND true)"}},
      {"int", "gt", "[2147483648]", {"(x IS NOT NULL AND false)"}},
      {"int", "in", "[1, 4294967297]", {"(x IS NOT NULL AND x IN (<BIGINT 1>))"}},
      {"decimal(9,2)", "eq", "[1.005]", {"(x IS NOT NULL AND false)"}},
      {"decimal(9,2)", "gt-eq", "[1.004]", {"(x IS NOT NULL AND x > <DECIMAL(38,2) 1.00>)"}},
  });
}

TEST(Predicates, ALiteralOfAnotherTypeIsRefused) {
  constexpr auto cases = std::to_array<std::array<const char*, 4>>({
      {"int", "eq", R"(["1 OR true"])", "not a value of type int"},
      {"int", "in", "[1, null]", "not a value of type int"},
      {"string", "eq", "[5]", "not a value of type string"},
      {"double", "eq", R"(["NaN"])", "not a value of type double"},
      {"date", "lt", R"(["2023-02-29"])", "not a value of type date"},
      {"binary", "eq", R"(["0'"])", "not a value of type binary"},
      {"int", "starts-with", "[1]", "needs a string"},
  });
  for (const auto& [type, test, literals, reason] : cases) {
    EXPECT_TRUE(fails(predicate_on("duckdb", type, test, testing::parsed(literals)), ErrorKind::bad_request, reason))
        << literals;
  }
}

}  // namespace
}  // namespace carbon::sql
