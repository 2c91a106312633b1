#include "quality/query.h"

#include "sql/dialects.h"

namespace carbon::quality {
namespace {

using testing::field_of;
using testing::must;
using testing::Sql;

/// A table whose id is 32 times `digit`. Its snapshot, if it has one, was written with the schema 0.
Subject checked_table(char digit, std::optional<std::int64_t> snapshot_id = {}, std::int32_t schema_id = 0,
                      std::vector<iceberg::Field> fields = {
                          field_of(1, "id", "long"), field_of(2, "name", "string"),
                          testing::struct_field(3, "at", {field_of(4, "x", "double")})}) {
  auto metadata = std::make_shared<iceberg::TableMetadata>();
  metadata->schemas.push_back({.id = schema_id, .fields = std::move(fields)});
  metadata->current_schema_id = schema_id;
  if (snapshot_id) {
    metadata->snapshots.push_back({.id = *snapshot_id, .schema_id = 0});
    metadata->refs["main"].snapshot_id = *snapshot_id;
  }
  return {std::make_shared<const catalog::Table>(catalog::Table{.id = ObjectId::parse(std::string(32, digit)).value(),
                                                                .facts = {.snapshot_id = snapshot_id}}),
          metadata, must(iceberg::SchemaIndex::of(metadata->current_schema()))};
}

/// With `ds_1` for the table of that digit, and without its namespace.
Result<std::string> check_sql(std::string_view engine, const Rule& rule, const Subject& subject,
                              const Subject* parent = nullptr) {
  CARBON_ASSIGN(const sql::Query query,
                query_for(rule, {.env = "prod", .engine = std::string(engine)}, subject, parent));
  std::string text = testing::with_values(query);
  const std::string space = Sql{"`prod.w_" + std::string(32, '0') + "`."}.on(engine);
  for (std::size_t at = text.find(space); at != std::string::npos; at = text.find(space))
    text.erase(at, space.size()).erase(at + 4, 31);
  return text;
}

void expect_check(const Rule& rule, const Sql& expected, const Subject& subject = checked_table('1'),
                  const Subject* parent = nullptr) {
  for (const std::string_view engine : testing::engines)
    EXPECT_EQ(must(check_sql(engine, rule, subject, parent)), expected.on(engine));
}

TEST(CheckSql, ARowCountReadsNoColumn) {
  expect_check({.kind = CheckKind::row_count, .min = "1"},
               {"SELECT count(*) AS n FROM (SELECT 1 AS one FROM ds_1) AS t WHERE true"});
}

TEST(CheckSql, NotNullCountsARowOnceHoweverManyNullsItHas) {
  expect_check({.kind = CheckKind::not_null, .fields = {2, 4}},
               {"SELECT count(*) AS n FROM (SELECT `name` AS c0, `at`.`x` AS c1 FROM ds_1) AS t"
                " WHERE (c0 IS NULL OR c1 IS NULL)"});
}

TEST(CheckSql, UniqueCountsTheRepeatsOfKeysWithoutANull) {
  expect_check({.kind = CheckKind::unique, .fields = {1, 2}},
               {"SELECT CAST(coalesce(sum(m - 1), 0) AS BIGINT) AS n FROM (SELECT count(*) AS m FROM"
                " (SELECT `id` AS c0, `name` AS c1 FROM ds_1) AS t WHERE t.c0 IS NOT NULL AND t.c1 IS NOT NULL"
                " GROUP BY c0, c1) AS g"});
}

TEST(CheckSql, ARangeIncludesItsBoundsAndNoNan) {
  const std::string ids = "SELECT count(*) AS n FROM (SELECT `id` AS c0 FROM ds_1) AS t WHERE ";
  expect_check({.kind = CheckKind::range, .fields = {1}, .min = "-1", .max = "9"},
               {ids + "((c0 IS NOT NULL AND c0 < <BIGINT -1>) OR (c0 IS NOT NULL AND c0 > <BIGINT 9>))"});
  expect_check({.kind = CheckKind::range, .fields = {1}, .max = "9"}, {ids + "(c0 IS NOT NULL AND c0 > <BIGINT 9>)"});
  expect_check({.kind = CheckKind::range, .fields = {4}, .min = "0.5"},
               {"SELECT count(*) AS n FROM (SELECT `at`.`x` AS c0 FROM ds_1) AS t WHERE ((c0 IS NOT NULL AND c0 < "
                "<DOUBLE 0.5> AND NOT isnan(c0)) OR CASE WHEN c0 IS NOT NULL AND isnan(c0) THEN 1 ELSE 0 END = 1)"});
}

TEST(CheckSql, AcceptedValuesAreBoundAsTheyWereTyped) {
  const Rule rule{.kind = CheckKind::accepted_values, .fields = {2}, .values = {"", testing::awkward_text()}};
  const std::string start = "SELECT count(*) AS n FROM (SELECT `name` AS c0 FROM ds_1) AS t WHERE (c0 IS NOT NULL AND ";
  const Sql before{start + "(c0 IS NULL OR NOT c0 IN (<STRING >, <STRING ",
                   start + "CASE WHEN c0 IS NOT NULL AND c0 IN (<STRING >, <STRING "};
  const Sql after{">)))", ">) THEN 0 ELSE 1 END = 1)"};
  for (const std::string_view engine : testing::engines)
    EXPECT_EQ(must(check_sql(engine, rule, checked_table('1'))),
              before.on(engine) + testing::awkward_text() + after.on(engine));
}

TEST(CheckSql, AReferenceWithANullInItIsNoBreachAndEachTableIsReadAtItsOwnSnapshot) {
  const Subject parent = checked_table('2', 8);
  const auto reading = [](const std::string& own, const std::string& other) {
    return "SELECT count(*) AS n FROM (SELECT `id` AS c0, `name` AS c1 FROM ds_1 " + own +
           ") AS t WHERE t.c0 IS NOT NULL AND t.c1 IS NOT NULL AND NOT EXISTS (SELECT 1 FROM"
           " (SELECT `at`.`x` AS c0, `name` AS c1 FROM ds_2 " +
           other + ") AS p WHERE p.c0 = t.c0 AND p.c1 = t.c1)";
  };
  expect_check({.kind = CheckKind::references, .fields = {1, 2}, .parent_fields = {4, 2}},
               {reading("AT (VERSION => 7)", "AT (VERSION => 8)"), reading("VERSION AS OF 7", "VERSION AS OF 8")},
               checked_table('1', 7), &parent);
}

TEST(CheckSql, ASnapshotIsNotNamedAfterAChangeOfSchemaOrIfItsIdIsNegative) {
  const Rule rule{.kind = CheckKind::not_null, .fields = {1}};
  const Sql latest{"SELECT count(*) AS n FROM (SELECT `id` AS c0 FROM ds_1) AS t WHERE c0 IS NULL"};
  expect_check(rule, latest, checked_table('1', 7, 1));
  expect_check(rule, latest, checked_table('1', -7));
}

TEST(CheckSql, APredicateSeesItsColumnsUnderTheNamesThatTheyHadAndMayEndInAComment) {
  // The field 1 was called `name`, which another has taken since, and the field 9 has been dropped.
  expect_check(
      {.kind = CheckKind::sql, .fields = {1, 9}, .predicate = "name > 0 -- why", .names = {"name", "e"}},
      {"SELECT count(*) AS n FROM (SELECT `id` AS `name`, `at` FROM ds_1) AS t WHERE NOT (\nname > 0 -- why\n)"});
}

TEST(CheckSql, ANameStaysAName) {
  const std::string name = R"(a"b`c'\{0}${d}é)";
  const Subject subject = checked_table('1', {}, 0, {field_of(1, name, "int")});
  const Rule rule{.kind = CheckKind::sql, .fields = {1}, .predicate = "true", .names = {name}};
  EXPECT_EQ(must(check_sql("duckdb", rule, subject)),
            R"(SELECT count(*) AS n FROM (SELECT "a""b`c'\{0}${d}é" AS "a""b`c'\{0}${d}é" FROM ds_1) AS t)"
            " WHERE NOT (\ntrue\n)");
  EXPECT_EQ(must(check_sql("spark", rule, subject)),
            R"(SELECT count(*) AS n FROM (SELECT `a"b``c'\{0}${d}é` AS `a"b``c'\{0}${d}é` FROM ds_1) AS t)"
            " WHERE NOT (\ntrue\n)");
}

TEST(CheckSql, ARuleThatNoLongerFitsItsTableIsRefused) {
  const Subject subject =
      checked_table('1', {}, 0, {field_of(1, "id", "int"), field_of(2, "a", "int"), field_of(3, "A", "int")});
  const auto range_of = [&](std::int32_t field, const char* min) {
    return check_sql("duckdb", {.kind = CheckKind::range, .fields = {field}, .min = min}, subject);
  };
  EXPECT_TRUE(range_of(1, "1").has_value());
  EXPECT_TRUE(testing::fails(range_of(9, "1"), ErrorKind::unprocessable, "has been dropped"));
  EXPECT_TRUE(testing::fails(range_of(2, "1"), ErrorKind::unprocessable, "cannot tell the column a"));
  for (const char* min : {"1.5", "2147483648", "1 OR true"})
    EXPECT_TRUE(testing::fails(range_of(1, min), ErrorKind::bad_request, "not a value of the type int")) << min;
}

}  // namespace
}  // namespace carbon::quality
