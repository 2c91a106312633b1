#include "policies/statement.h"

#include "access/condition_text.h"
#include "access/fit.h"
#include "sql/dialects.h"
#include "sql/masks.h"

namespace carbon::policies {
namespace {

using access::Mask;
using testing::engines;
using testing::fails;
using testing::field_of;
using testing::must;
using testing::Sql;
using testing::struct_field;

iceberg::Schema people_schema() {
  return {.fields = {field_of(1, "id", "long"), field_of(2, "name", "string"),
                     struct_field(3, "home",
                                  {field_of(4, "city", "string"),
                                   struct_field(5, "at", {field_of(6, "x", "double"), field_of(7, "y", "double")})})}};
}

/// What one policy means for the reader.
access::Restriction restriction_by(const iceberg::Schema& schema, std::string_view filter,
                                   std::map<std::int32_t, Mask> masks = {}, const access::Reader& reader = {}) {
  const auto index = must(iceberg::SchemaIndex::of(schema));
  const auto bind = [&](access::Condition leaf) -> Result<access::Condition> {
    if (leaf.test != access::Test::member_of) leaf.field_id = index.find(leaf.column)->field->id;
    return leaf;
  };
  access::Policy policy{.filter = must(must(access::parse_condition_text(filter)).map(bind)),
                        .masks = std::move(masks)};
  access::Restriction restriction;
  must(restriction.add({std::make_shared<const access::Policy>(std::move(policy))}, reader));
  return restriction;
}

Result<sql::Query> build_statement(const access::Restriction& restriction, const iceberg::Schema& schema,
                                   const sql::Dialect& dialect) {
  return BuildSql{restriction, schema, {}, ""}.append(dialect);
}

void expect_where(std::string_view filter, const Sql& expected, const access::Reader& reader = {}) {
  const iceberg::Schema schema = people_schema();
  const Sql start{"INSERT INTO build.target SELECT t.`id`, t.`name`, t.`home` FROM build.source AS t WHERE "};
  for (const std::string_view engine : engines) {
    EXPECT_EQ(testing::with_values(must(
                  build_statement(restriction_by(schema, filter, {}, reader), schema, testing::dialect_of(engine)))),
              start.on(engine) + expected.on(engine))
        << filter;
  }
}

void expect_masked(const iceberg::Type& type, Mask mask, const Sql& expected) {
  for (const std::string_view engine : engines) {
    sql::Composer composer(testing::dialect_of(engine));
    EXPECT_EQ(sql::masked_sql(composer, "v", type, mask, ""), expected.on(engine)) << name_of(type);
  }
}

void expect_masked(std::string_view type, Mask mask, const Sql& expected) {
  expect_masked(must(iceberg::parse_type_name(type)), mask, expected);
}

TEST(ProjectionSql, AFilterKeepsItsGroupingAndItsMeaningForNulls) {
  expect_where("TRUE", {"true"});
  expect_where("FALSE", {"false"});
  expect_where("home.at.x IS NULL", {"t.`home`.`at`.`x` IS NULL"});
  expect_where("id < 1 OR id > 5 AND name IS NULL",
               {"((t.`id` IS NOT NULL AND t.`id` < <BIGINT 1>) OR"
                " ((t.`id` IS NOT NULL AND t.`id` > <BIGINT 5>) AND t.`name` IS NULL))"});
  expect_where("(id IS NULL OR name IS NULL) AND home IS NOT NULL",
               {"((t.`id` IS NULL OR t.`name` IS NULL) AND t.`home` IS NOT NULL)"});
  // SQL's own negations do not let a null pass.
  expect_where("NOT id < 5", {"(t.`id` IS NOT NULL AND t.`id` >= <BIGINT 5>)"});
  const std::string for_duckdb = "(t.`id` IS NULL OR NOT t.`id` IN (<BIGINT 5>))";
  const std::string for_spark = "CASE WHEN t.`id` IS NOT NULL AND t.`id` IN (<BIGINT 5>) THEN 0 ELSE 1 END = 1";
  expect_where("id <> 5",
               {"(t.`id` IS NOT NULL AND " + for_duckdb + ")", "(t.`id` IS NOT NULL AND " + for_spark + ")"});
  expect_where("id IS DISTINCT FROM 5", {for_duckdb, for_spark});
}

TEST(ProjectionSql, ANegationIsCarriedDownToTheColumns) {
  expect_where(
      "(id = 5 AND name IS NULL) IS NOT TRUE",
      {"((t.`id` IS NULL OR NOT t.`id` IN (<BIGINT 5>)) OR t.`name` IS NOT NULL)",
       "(CASE WHEN t.`id` IS NOT NULL AND t.`id` IN (<BIGINT 5>) THEN 0 ELSE 1 END = 1 OR t.`name` IS NOT NULL)"});
  expect_where("(id IS NULL OR (name IS NULL AND home IS NULL) IS NOT TRUE) IS NOT TRUE",
               {"(t.`id` IS NOT NULL AND (t.`name` IS NULL AND t.`home` IS NULL))"});
}

TEST(ProjectionSql, WhatIsKnownOfTheReaderIsBoundAsValues) {
  const access::Reader reader{testing::awkward_text(), {"b') OR true --", "a"}, R"({"ids": [7, 3], "none": []})"};
  for (const std::string_view engine : engines) {
    const iceberg::Schema schema = people_schema();
    const sql::Query query = must(build_statement(restriction_by(schema, "name = current_user()", {}, reader), schema,
                                                  testing::dialect_of(engine)));
    EXPECT_EQ(query.text.substr(query.text.find("WHERE")),
              Sql{"WHERE (t.`name` IS NOT NULL AND t.`name` IN (:v0))"}.on(engine));
    EXPECT_EQ(query.parameters.at(0).value, reader.name);
  }
  expect_where("name IN current_groups()",
               {"(t.`name` IS NOT NULL AND t.`name` IN (<STRING a>, <STRING b') OR true -->))"}, reader);
  expect_where("id IN attribute('ids')", {"(t.`id` IS NOT NULL AND t.`id` IN (<BIGINT 3>, <BIGINT 7>))"}, reader);
  expect_where("id IN attribute('none')", {"(t.`id` IS NOT NULL AND false)"}, reader);
  expect_where("is_member('a') OR id IS NULL", {"true"}, reader);
  expect_where("is_member('c') OR id IS NULL", {"t.`id` IS NULL"}, reader);
}

TEST(ProjectionSql, TheFilterSeesTheValuesThatAMaskHides) {
  const iceberg::Schema schema = people_schema();
  const Sql expected{
      "INSERT INTO build.target SELECT t.`id`, NULL, NULL FROM build.source AS t WHERE t.`name` IS NOT NULL"};
  // A struct's own mask hides its fields, whatever masks they have.
  const auto restriction =
      restriction_by(schema, "name IS NOT NULL", {{2, Mask::null}, {3, Mask::null}, {4, Mask::first_4}});
  for (const std::string_view engine : engines)
    EXPECT_EQ(must(build_statement(restriction, schema, testing::dialect_of(engine))).text, expected.on(engine));
}

TEST(ProjectionSql, AStructWithAMaskedFieldIsBuiltAnewUnlessItIsNull) {
  const iceberg::Schema schema = people_schema();
  const Sql expected{
      "INSERT INTO build.target SELECT t.`id`, t.`name`, CASE WHEN t.`home` IS NOT NULL THEN"
      " struct_pack(`city` := t.`home`.`city`, `at` := CASE WHEN t.`home`.`at` IS NOT NULL THEN"
      " struct_pack(`x` := 0, `y` := t.`home`.`at`.`y`) END) END FROM build.source AS t WHERE true",
      "INSERT INTO build.target SELECT t.`id`, t.`name`, CASE WHEN t.`home` IS NOT NULL THEN"
      " struct(t.`home`.`city` AS `city`, CASE WHEN t.`home`.`at` IS NOT NULL THEN"
      " struct(0 AS `x`, t.`home`.`at`.`y` AS `y`) END AS `at`) END FROM build.source AS t WHERE true"};
  for (const std::string_view engine : engines) {
    EXPECT_EQ(must(build_statement(restriction_by(schema, "TRUE", {{6, Mask::fixed_value}}), schema,
                                   testing::dialect_of(engine)))
                  .text,
              expected.on(engine));
  }
}

TEST(ProjectionSql, ANameStaysANameAndOneThatEnginesConfuseIsRefused) {
  iceberg::Schema schema{.fields = {struct_field(1, R"(a"`\)", {field_of(2, R"(`"'${b}é)", "int")})}};
  const access::Restriction restriction{.masks = {{2, {Mask::null}}}};
  EXPECT_EQ(must(build_statement(restriction, schema, testing::dialect_of("duckdb"))).text,
            R"(INSERT INTO build.target SELECT CASE WHEN t."a""`\" IS NOT NULL THEN)"
            R"( struct_pack("`""'${b}é" := NULL) END FROM build.source AS t WHERE true)");
  EXPECT_EQ(must(build_statement(restriction, schema, testing::dialect_of("spark"))).text,
            R"(INSERT INTO build.target SELECT CASE WHEN t.`a"``\` IS NOT NULL THEN)"
            R"( struct(NULL AS ```"'${b}é`) END FROM build.source AS t WHERE true)");
  schema.fields.push_back(field_of(3, R"(A"`\)", "int"));
  for (const std::string_view engine : engines)
    EXPECT_TRUE(fails(build_statement(restriction, schema, testing::dialect_of(engine)), ErrorKind::unprocessable,
                      "cannot tell"));
}

TEST(MaskSql, ATruncatedDateIsStillADate) {
  expect_masked("date", Mask::month, {"CAST(date_trunc('month', v) AS DATE)"});
  expect_masked("date", Mask::year, {"CAST(date_trunc('year', v) AS DATE)"});
  expect_masked("timestamp", Mask::month, {"date_trunc('month', v)"});
  expect_masked("timestamptz", Mask::year,
                {"timezone('UTC', date_trunc('year', timezone('UTC', v)))", "date_trunc('year', v)"});
}

TEST(MaskSql, RedactionReplacesEveryMatchAndLettersBeforeDigits) {
  expect_masked("string", Mask::alphanum,
                {"regexp_replace(regexp_replace(v, '[^0-9(),.@-]', 'x', 'g'), '[0-9]', 'n', 'g')",
                 "regexp_replace(regexp_replace(v, '[^0-9(),.@-]', 'x'), '[0-9]', 'n')"});
  expect_masked(
      "string", Mask::first_4,
      {"left(v, 4) || regexp_replace(regexp_replace(substr(v, 5), '[^0-9(),.@-]', 'x', 'g'), '[0-9]', 'n', 'g')",
       "left(v, 4) || regexp_replace(regexp_replace(substr(v, 5), '[^0-9(),.@-]', 'x'), '[0-9]', 'n')"});
  // To DuckDB a negative length would mean all but so many.
  expect_masked("string", Mask::last_4,
                {"regexp_replace(regexp_replace(left(v, greatest(length(v) - 4, 0)), '[^0-9(),.@-]', 'x', 'g'),"
                 " '[0-9]', 'n', 'g') || right(v, 4)",
                 "regexp_replace(regexp_replace(left(v, greatest(length(v) - 4, 0)), '[^0-9(),.@-]', 'x'),"
                 " '[0-9]', 'n') || right(v, 4)"});
}

TEST(MaskSql, ADigestHasTheTypeOfItsColumnAndThatOfANumberIsLittleEndian) {
  expect_masked("string", Mask::sha_256, {"sha256(v)", "sha2(v, 256)"});
  expect_masked("binary", Mask::sha_256, {"unhex(sha256(v))", "unhex(sha2(v, 256))"});
  expect_masked("int", Mask::sha_256,
                {"CAST(CAST(unhex(regexp_replace(left(sha256(unhex(regexp_replace("
                 R"(right(lpad(hex(CAST(v AS BIGINT)), 16, '0'), 8), '(..)(..)(..)(..)', '\4\3\2\1', 'g'))), 8),)"
                 R"( '(..)(..)(..)(..)', '\4\3\2\1', 'g')) AS BIT) AS INT))",
                 "CAST(shiftright(CAST(conv(rpad(regexp_replace(left(sha2(unhex(regexp_replace("
                 "right(lpad(hex(CAST(v AS BIGINT)), 16, '0'), 8), '(..)(..)(..)(..)', '$4$3$2$1')), 256), 8),"
                 " '(..)(..)(..)(..)', '$4$3$2$1'), 16, '0'), 16, -10) AS BIGINT), 32) AS INT)"});
  expect_masked("long", Mask::sha_256,
                {"CAST(CAST(unhex(regexp_replace(left(sha256(unhex(regexp_replace("
                 "right(lpad(hex(CAST(v AS BIGINT)), 16, '0'), 16),"
                 R"( '(..)(..)(..)(..)(..)(..)(..)(..)', '\8\7\6\5\4\3\2\1', 'g'))), 16),)"
                 R"( '(..)(..)(..)(..)(..)(..)(..)(..)', '\8\7\6\5\4\3\2\1', 'g')) AS BIT) AS BIGINT))",
                 "CAST(conv(rpad(regexp_replace(left(sha2(unhex(regexp_replace("
                 "right(lpad(hex(CAST(v AS BIGINT)), 16, '0'), 16),"
                 " '(..)(..)(..)(..)(..)(..)(..)(..)', '$8$7$6$5$4$3$2$1')), 256), 16),"
                 " '(..)(..)(..)(..)(..)(..)(..)(..)', '$8$7$6$5$4$3$2$1'), 16, '0'), 16, -10) AS BIGINT)"});
}

TEST(MaskSql, AFixedValueOrANullDoesNotReadTheColumn) {
  expect_masked("string", Mask::null, {"NULL"});
  for (const char* type : {"int", "long", "float", "double", "decimal(9,2)"})
    expect_masked(type, Mask::fixed_value, {"0"});
  const std::string epoch = "TIMESTAMP '1970-01-01 00:00:00'";
  for (const char* type : {"timestamp", "timestamp_ns"}) expect_masked(type, Mask::fixed_value, {epoch});
  for (const char* type : {"timestamptz", "timestamptz_ns"})
    expect_masked(type, Mask::fixed_value, {"timezone('UTC', " + epoch + ")", epoch});
  expect_masked("boolean", Mask::fixed_value, {"false"});
  expect_masked("string", Mask::fixed_value, {"'XXXXXXXX'"});
  expect_masked("date", Mask::fixed_value, {"DATE '1970-01-01'"});
  expect_masked("time", Mask::fixed_value, {"TIME '00:00:00'"});
  expect_masked("uuid", Mask::fixed_value, {"'00000000-0000-0000-0000-000000000000'"});
  expect_masked("binary", Mask::fixed_value, {"unhex(repeat('00', 0))"});
  expect_masked("fixed[3]", Mask::fixed_value, {"unhex(repeat('00', 3))"});
  expect_masked(iceberg::Type{iceberg::TypeKind::list}, Mask::fixed_value, {"[]", "array()"});
  expect_masked(iceberg::Type{iceberg::TypeKind::map}, Mask::fixed_value, {"map()"});
  expect_masked(people_schema().fields.back().type, Mask::fixed_value,
                {"struct_pack(`city` := 'XXXXXXXX', `at` := struct_pack(`x` := 0, `y` := 0))",
                 "struct('XXXXXXXX' AS `city`, struct(0 AS `x`, 0 AS `y`) AS `at`)"});
}

TEST(MaskSql, AMaskFitsOnlyTheTypesThatItHasSqlFor) {
  iceberg::Schema schema;
  for (const char* type : {"int", "long", "double", "date", "timestamptz", "string", "binary", "variant"})
    schema.fields.push_back(field_of(static_cast<std::int32_t>(schema.fields.size()) + 1, type, type));
  const auto index = must(iceberg::SchemaIndex::of(schema));
  const auto types_for = [&](Mask mask) {
    std::string names;
    for (const iceberg::Field& field : schema.fields) names += check_fit(field.id, mask, index) ? field.name + " " : "";
    return names;
  };
  for (const Mask mask : {Mask::month, Mask::year}) EXPECT_EQ(types_for(mask), "date timestamptz ");
  for (const Mask mask : {Mask::first_4, Mask::last_4, Mask::alphanum}) EXPECT_EQ(types_for(mask), "string ");
  EXPECT_EQ(types_for(Mask::sha_256), "int long string binary ");
  EXPECT_EQ(types_for(Mask::fixed_value), "int long double date timestamptz string binary ");
  EXPECT_EQ(types_for(Mask::null), "int long double date timestamptz string binary variant ");
}

}  // namespace
}  // namespace carbon::policies
