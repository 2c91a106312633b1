#include "pipelines/references.h"

#include <gmock/gmock.h>

namespace carbon::pipelines {
namespace {

std::vector<std::string> tables_in(std::string_view query) {
  std::vector<std::string> names;
  for (const Reference& each : references_in(query, {"s"}, sql::duckdb_dialect))
    names.push_back(catalog::path_text(each.name.path()));
  return names;
}

TEST(References, AreTheNamesThatStandWhereATableDoes) {
  EXPECT_THAT(tables_in("SELECT a, b FROM x.c, (d JOIN e ON f(g, h)) WHERE i IN (SELECT j FROM k) ORDER BY l, m"),
              ::testing::ElementsAre("x.c", "s.d", "s.e", "s.k"));
  EXPECT_THAT(
      tables_in("WITH w AS (FROM x.w) SELECT extract(year FROM a), b IS DISTINCT FROM c, 'FROM d' FROM w, range(3)"),
      ::testing::ElementsAre("x.w"));
}

TEST(References, GetAStandInUnderTheirOwnNameOrAlias) {
  const std::map<catalog::Path, sql::Shape> planned{{{"s", "t"}, {.columns = {{"a", "INT"}}}}};
  EXPECT_EQ(
      with_stand_ins("FROM T\nJOIN s.t u USING (a), x.t", {"s"}, planned, sql::duckdb_dialect),
      "FROM (SELECT CAST(NULL AS INT) AS \"a\") AS \"t\"\nJOIN (SELECT CAST(NULL AS INT) AS \"a\") u USING (a), x.t");
}

}  // namespace
}  // namespace carbon::pipelines
