#include "connections/select.h"

#include "connections/column_types.h"
#include "support.h"

namespace carbon::connections {
namespace {

/// The real origins leave quoting to their client libraries, which need a server for it. This one shows what it was
/// given to quote, as `[name]`, `<text>` and `<double digits>`.
class MarkingOrigin final : public Origin {
 public:
  MarkingOrigin() : Origin({}) {}

  std::string quoted_name(std::string_view name) const override { return "[" + std::string(name) + "]"; }
  std::string quoted_text(std::string_view text) const override { return "<" + std::string(text) + ">"; }
  std::string double_literal(std::string_view digits) const override { return "<double " + std::string(digits) + ">"; }

  Result<std::vector<std::string>> schemas() override { std::abort(); }
  Result<bool> is_gone(const std::string&, const std::string&) override { std::abort(); }
  Result<Shape> shape_of(const Listed&) override { std::abort(); }
  Result<void> lock(const Listed&) override { std::abort(); }
  std::optional<std::string> still_named_sql(const Listed&) const override { std::abort(); }
  Result<void> run(const std::string&, const Visit&) override { std::abort(); }
  void interrupt() override { std::abort(); }

 private:
  Result<void> connect(const std::vector<std::string>&) override { std::abort(); }
  std::string tables_sql(const std::optional<std::string>&, const std::optional<std::string>&) const override {
    std::abort();
  }
  std::string keys_sql(const Listed&) const override { std::abort(); }
};

Column postgres_column(const std::string& base, std::int64_t modifier = -1, const Settings& settings = {},
                       bool is_utf8_there = true) {
  Column column{.name = "c", .value = "c"};
  choose_postgres_type(column, base, modifier, settings, is_utf8_there);
  return column;
}

/// The modifier of PostgreSQL's `numeric(precision, scale)`.
std::int64_t numeric_modifier(std::int64_t precision, std::int64_t scale) {
  return (precision * 65536) + ((scale + 2048) % 2048) + 4;
}

Column mysql_column(const std::string& type, const std::string& character_set = "", std::int64_t precision = 0,
                    std::int64_t scale = 0) {
  Column column{.name = "c", .origin_type = type, .precision = precision, .scale = scale, .value = "c"};
  choose_mysql_type(column, type.substr(0, type.find(' ')), character_set);
  return column;
}

/// Its type, and the SQL that reads it, equates it and orders it.
std::string column_summary(const Column& column) {
  return column.type_text() + " | " + column.value + " | " + column.equated + " | " + column.ordered;
}

/// What the origin is asked to test; empty if it is to send every row.
std::string pushed_filter(const Column& column, const json::Value& filter) {
  const std::string sql = select_sql(MarkingOrigin(), {.table = {"s", "t"}, .columns = {column}}, {}, filter, {});
  const std::string start = "SELECT 1 FROM [s].[t] WHERE ";
  return sql.substr(std::min(start.size(), sql.size()));
}

std::string pushed_test(const Column& column, std::string_view op, const std::vector<std::string>& values = {}) {
  return pushed_filter(column, json::Object{{"op", op}, {"column", "c"}, {"values", json::to_array(values)}});
}

TEST(ForeignSql, ASelectHasTheWantedColumnsAndTheGuardAppliesToTheWholeFilter) {
  const Shape shape{.table = {"s", "t"}, .columns = {postgres_column("int4"), {.name = "d", .value = "d::text"}}};
  const std::array columns{&shape.columns.back(), &shape.columns.front()};
  const json::Value either = testing::parsed(
      R"({"op": "or", "parts": [{"op": "is_null", "column": "c"}, {"op": "<", "column": "c", "values": ["1"]}]})");
  const MarkingOrigin origin;
  EXPECT_EQ(select_sql(origin, shape, columns, {}, {}), "SELECT d::text, c FROM [s].[t]");
  EXPECT_EQ(select_sql(origin, shape, {}, {}, "guard"), "SELECT 1 FROM [s].[t] WHERE guard");
  EXPECT_EQ(select_sql(origin, shape, {}, either, "guard"),
            "SELECT 1 FROM [s].[t] WHERE ([c] IS NULL OR c < 1) AND guard");
}

TEST(ForeignSql, EachKnownOperatorIsPushedDownAndNoOther) {
  const Column number = postgres_column("int4");
  for (const std::string op : {"=", "<>", "<", "<=", ">", ">="})
    EXPECT_EQ(pushed_test(number, op, {"-1"}), "c " + op + " -1");
  EXPECT_EQ(pushed_test(number, "in", {"1", "2"}), "c IN (1, 2)");
  EXPECT_EQ(pushed_test(number, "is_null"), "[c] IS NULL");
  EXPECT_EQ(pushed_test(number, "not_null"), "[c] IS NOT NULL");
  for (const char* op : {"starts_with", "like", "= 1 OR 1 =", ""}) EXPECT_EQ(pushed_test(number, op, {"1"}), "") << op;
  EXPECT_EQ(pushed_test(number, "in"), "");
  EXPECT_EQ(pushed_test(number, "=", {"1", "2"}), "");
  EXPECT_EQ(pushed_test(number, "in", {"1", "x"}), "");
  EXPECT_NE(pushed_test(number, "in", std::vector<std::string>(1000, "1")), "");
  EXPECT_EQ(pushed_test(number, "in", std::vector<std::string>(1001, "1")), "");
  EXPECT_EQ(pushed_test(postgres_column("point"), "is_null"), "");
}

TEST(ForeignSql, APartThatCannotBePushedDownLeavesAnAndAndTakesAnOrWithIt) {
  const json::Value low = testing::parsed(R"({"op": "<", "column": "c", "values": ["1"]})");
  const json::Value high = testing::parsed(R"({"op": ">", "column": "c", "values": ["9"]})");
  const json::Value unknown = testing::parsed(R"({"op": "is_null", "column": "C"})");
  const auto joined = [](const char* op, json::Array parts) {
    return json::Value(json::Object{{"op", op}, {"parts", std::move(parts)}});
  };
  const Column number = postgres_column("int4");
  EXPECT_EQ(pushed_filter(number, joined("and", {low, unknown, high, low})), "(c < 1 AND c > 9)");
  EXPECT_EQ(pushed_filter(number, joined("or", {low, unknown, high})), "");
  EXPECT_EQ(pushed_filter(number, joined("or", {low, joined("and", {unknown, high})})), "(c < 1 OR c > 9)");
  EXPECT_EQ(pushed_filter(number, joined("and", {low, joined("or", {unknown, high})})), "c < 1");
  EXPECT_EQ(pushed_filter(number, joined("or", {low, joined("and", {unknown, unknown})})), "");
  EXPECT_EQ(pushed_filter(number, joined("or", {})), "");
}

TEST(ForeignSql, OnlyAValueOfTheColumnsTypeBecomesALiteral) {
  struct Case {
    Column column;
    std::string value;
    std::string literal;
    std::vector<std::string> others;
  };
  const std::string id = "f0000000-0000-4000-8000-00000000000a";
  const std::string awkward = R"(it's "a" `b` \' $1 $$ ${c} -- é表)";
  for (const auto& [column, value, literal, others] : std::initializer_list<Case>{
           {postgres_column("bool"), "1", "TRUE", {"true", "2"}},
           {postgres_column("bool"), "0", "FALSE", {""}},
           {postgres_column("int2"), "-32768", "-32768", {"32768", "1.0", "1 OR true", "--1", "1;"}},
           {postgres_column("int4"), "2147483647", "2147483647", {"2147483648"}},
           {postgres_column("int8"), "9223372036854775807", "9223372036854775807", {"9223372036854775808", "0x1"}},
           {postgres_column("numeric", numeric_modifier(4, 2)),
            "-12.340",
            "-12.340",
            {"1.234", "123", "1e1", "1.", "NaN"}},
           {postgres_column("float8"), "1.5E-7", "<double 1.5E-7>", {"NaN", "Infinity", "1e999", "1+1"}},
           {postgres_column("date"), "2024-02-29", "<2024-02-29>", {"2023-02-29", "0000-00-00", "infinity", "today"}},
           {postgres_column("timestamptz"),
            "2024-02-29 12:00:00.5",
            "<2024-02-29 12:00:00.5>",
            {"2024-02-29", "2024-02-29 12:00:00+02", "2024-02-29 12:00:00.1234567"}},
           {postgres_column("text"), awkward, "<" + awkward + ">", {std::string("a\0b", 3), "\xBF'"}},
           {postgres_column("uuid"), id, "<" + id + ">", {"x", "F" + id.substr(1)}},
       }) {
    EXPECT_EQ(pushed_test(column, "=", {value}), "c = " + literal);
    for (const std::string& other : others) EXPECT_EQ(pushed_test(column, "=", {other}), "") << other;
  }
  EXPECT_EQ(pushed_test(postgres_column("float4"), "=", {"0.5"}), "");
  EXPECT_EQ(pushed_test(postgres_column("bytea"), "=", {"00"}), "");
}

TEST(ForeignSql, TextIsEquatedUnderTheOriginsCollationAndOtherwiseComparedByItsBytes) {
  for (const auto& [column, bytes] :
       {std::pair<Column, std::string>{postgres_column("text"), R"(c::text COLLATE "C")"},
        {mysql_column("varchar", "utf8mb4"), "CAST(CONVERT(c USING utf8mb4) AS BINARY)"}}) {
    EXPECT_EQ(pushed_test(column, "in", {"a", "b"}), "c IN (<a>, <b>)");
    EXPECT_EQ(pushed_test(column, "<>", {"a"}), bytes + " <> <a>");
    EXPECT_EQ(pushed_test(column, "<", {"a"}), bytes + " < <a>");
    EXPECT_EQ(pushed_test(column, "starts_with", {R"(a%_!\)"}), bytes + R"( LIKE <a!%!_!!\%> ESCAPE '!')");
  }
}

TEST(ForeignSql, EachTypeOfPostgresIsReadAndComparedAsAnEngineWould) {
  for (const auto& [column, summary] : std::initializer_list<std::pair<Column, const char*>>{
           {postgres_column("bool"), "boolean | c::int | c | c"},
           {postgres_column("int2"), "smallint | c | c | c"},
           {postgres_column("int4"), "int | c | c | c"},
           {postgres_column("int8"), "bigint | c | c | c"},
           {postgres_column("float4"), "float | c |  | "},
           {postgres_column("float8"), "double | c | c | c"},
           {postgres_column("date"), "date | c | c | c"},
           {postgres_column("timestamp"), "timestamp_ntz | c | c | c"},
           {postgres_column("timestamptz"), "timestamp | c AT TIME ZONE 'UTC' | c | c"},
           {postgres_column("bytea"), "binary | encode(c, 'hex') | c | c"},
           {postgres_column("numeric", numeric_modifier(38, 2)), "decimal(38,2) | c | c | c"},
           {postgres_column("numeric", numeric_modifier(3, -2)), "decimal(5,0) | c | c | c"},
           {postgres_column("numeric", numeric_modifier(3, 5)), "decimal(5,5) | c | c | c"},
           {postgres_column("numeric"), "decimal(38,18) | c | c | c"},
           {postgres_column("numeric", numeric_modifier(39, 2)), R"(string | c::text | c::text | c::text COLLATE "C")"},
           {postgres_column("numeric", -1, {.numeric_as_string = true}),
            R"(string | c::text | c::text | c::text COLLATE "C")"},
           {postgres_column("varchar"), R"(string | c::text | c | c::text COLLATE "C")"},
           {postgres_column("enum"), R"(string | c::text | c::text | c::text COLLATE "C")"},
           {postgres_column("inet"), R"(string | abbrev(c) | abbrev(c) | abbrev(c) COLLATE "C")"},
           {postgres_column("array"), R"(string | to_json(c)::text | to_json(c)::text | to_json(c)::text COLLATE "C")"},
           // In another encoding bytes have another order, and a literal may not exist.
           {postgres_column("text", -1, {}, false), "string | c::text |  | "},
       })
    EXPECT_EQ(column_summary(column), summary);
}

TEST(ForeignSql, EachTypeOfMysqlIsReadAndComparedAsAnEngineWould) {
  const std::string converted =
      "string | CONVERT(c USING utf8mb4) | CAST(CONVERT(c USING utf8mb4) AS BINARY) | "
      "CAST(CONVERT(c USING utf8mb4) AS BINARY)";
  for (const auto& [column, summary] : std::initializer_list<std::pair<Column, std::string>>{
           {mysql_column("tinyint unsigned"), "smallint | c | c | c"},
           {mysql_column("smallint unsigned"), "int | c | c | c"},
           {mysql_column("int"), "int | c | c | c"},
           {mysql_column("int unsigned"), "bigint | c | c | c"},
           {mysql_column("bigint"), "bigint | c | c | c"},
           {mysql_column("bigint unsigned"), "decimal(20,0) | c | c | c"},
           {mysql_column("bit", "", 1), "boolean | CAST(c AS UNSIGNED) | CAST(c AS UNSIGNED) | CAST(c AS UNSIGNED)"},
           {mysql_column("bit", "", 64),
            "decimal(20,0) | CAST(c AS UNSIGNED) | CAST(c AS UNSIGNED) | CAST(c AS UNSIGNED)"},
           {mysql_column("year"), "smallint | CAST(c AS UNSIGNED) | CAST(c AS UNSIGNED) | CAST(c AS UNSIGNED)"},
           {mysql_column("float"), "float | (c + 0e0) |  | "},
           {mysql_column("double"), "double | (c + 0e0) | (c + 0e0) | (c + 0e0)"},
           {mysql_column("decimal", "", 38, 2), "decimal(38,2) | c | c | c"},
           {mysql_column("decimal", "", 39, 2), converted},
           {mysql_column("date"), "date | c | c | c"},
           {mysql_column("datetime"), "timestamp_ntz | c | c | c"},
           {mysql_column("timestamp"), "timestamp | c | c | c"},
           {mysql_column("longblob"), "binary | c | c | c"},
           {mysql_column("enum", "utf8mb4"), converted},
           {mysql_column("text", "latin1"), converted},
       })
    EXPECT_EQ(column_summary(column), summary) << column.origin_type;
  EXPECT_EQ(mysql_column("geometry").type_text(), "unsupported");
  EXPECT_EQ(mysql_column("enum", "binary").value, "CAST(c AS BINARY)");
  EXPECT_EQ(
      mysql_column("char", "sjis").value,
      "IF(c IS NULL OR char_length(replace(c, '?', '')) = char_length(replace(CONVERT(c USING utf8mb4), '?', '')),"
      " CAST(CONVERT(c USING utf8mb4) AS BINARY), x'ff')");
}

TEST(ForeignSql, MysqlDoublesABacktickAndGivesEveryDoubleAnExponent) {
  const auto origin = make_mysql_origin({});
  EXPECT_EQ(origin->full_name({"a.b", R"(c`d\"'é)"}), R"(`a.b`.`c``d\"'é`)");
  // Without one it would be a decimal.
  EXPECT_EQ(origin->double_literal("0.1"), "0.1e0");
  EXPECT_EQ(origin->double_literal("1.5E-7"), "1.5E-7");
}

}  // namespace
}  // namespace carbon::connections
