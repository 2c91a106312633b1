#include "iceberg/fixtures.h"
#include "iceberg/scan/transform_value.h"
#include "iceberg/scan/value_json.h"

namespace carbon::iceberg {
namespace {

Result<Literal> literal(std::string_view type, const std::string& text) {
  return parse_literal(must(parse_type_name(type)), json_of(text));
}

json::Value transformed(std::string_view name, std::string_view type_name, const std::string& text) {
  const Transform transform = must(parse_transform(name));
  const Type type = must(parse_type_name(type_name));
  JsonWriter out;
  write_value(out, result_type(transform, type), apply(transform, type, must(literal(type_name, text)).value));
  return parsed(std::move(out).take());
}

TEST(Transforms, BucketsFollowFromTheHashesInTheSpecification) {
  const std::vector<std::tuple<std::string, std::string, std::int32_t>> hashes{
      {"int", "34", 2017239379},
      {"long", "34", 2017239379},
      {"decimal(9, 2)", "'14.20'", -500754589},
      {"date", "'2017-11-16'", -653330422},
      {"time", "'22:31:08'", -662762989},
      {"timestamp", "'2017-11-16T22:31:08.000001'", -1207196810},
      {"timestamptz", "'2017-11-16T14:31:08-08:00'", -2047944441},
      {"timestamp_ns", "'2017-11-16T22:31:08.000001001'", -1207196810},
      {"string", "'iceberg'", 1210000089},
      {"uuid", "'f79c3e09-677c-4bbd-a479-3f349cb785e7'", 1488055340},
      {"fixed[4]", "'00010203'", -188683207},
      {"binary", "'00010203'", -188683207}};
  for (const auto& [type, value, hash] : hashes) {
    EXPECT_EQ(transformed("bucket[2147483647]", type, value), hash & INT32_MAX) << type;
  }
}

TEST(Transforms, RoundDownAlsoBelowZero) {
  EXPECT_EQ(transformed("truncate[10]", "int", "-1"), -10);
  EXPECT_EQ(transformed("truncate[50]", "decimal(9, 2)", "'-10.65'"), "-11.00");
  EXPECT_EQ(transformed("truncate[2]", "string", "'é😀x'"), "é😀");
  for (const std::string_view unit : {"year", "month", "hour"}) {
    EXPECT_EQ(transformed(unit, "timestamp_ns", "'1969-12-31T23:59:59.999999999'"), -1) << unit;
  }
  EXPECT_EQ(transformed("day", "timestamptz", "'1970-01-01T00:30:00+01:00'"), "1969-12-31");
  EXPECT_EQ(transformed("month", "date", "'2000-02-29'"), 361);
}

TEST(Literals, SayHowTheyFitTheirColumn) {
  using enum Literal::Fit;
  EXPECT_EQ(must(literal("int", "2147483647")).fit, exact);
  EXPECT_EQ(must(literal("int", "2147483648")).fit, above_all);
  EXPECT_EQ(must(literal("int", "-2147483649")).fit, below_all);
  EXPECT_EQ(must(literal("decimal(4, 1)", "'1.50'")).fit, exact);
  EXPECT_EQ(must(literal("decimal(4, 1)", "'-1.55'")).fit, between);
  EXPECT_TRUE(must(literal("decimal(4, 1)", "'-1.55'")).value == Int128{-16});
  EXPECT_TRUE(must(literal("date", "1")).value == must(literal("date", "'1970-01-02'")).value);
  EXPECT_TRUE(refused(literal("date", "'2001-02-29'"), "2001-02-29"));
  EXPECT_TRUE(refused(literal("uuid", "'f79c'"), "f79c"));
}

}  // namespace
}  // namespace carbon::iceberg
