#include "database/migrations.h"

#include "database/copy.h"
#include "database/sqlite.h"
#include "support.h"

namespace carbon::testing {
namespace {

using database::Migration;

class Migrations : public ::testing::Test {
 protected:
  std::int64_t count() { return must(db->read({"SELECT count(*) FROM t"}))[0][0].integer(); }

  TemporaryFolder folder;
  std::unique_ptr<database::Database> db = must(database::open_sqlite(folder.path() / "test.db"));
  const Migration first{"CREATE TABLE t (x TEXT, y BYTEA); INSERT INTO t VALUES ('a', NULL)", 1};
  const Migration second{"INSERT INTO t VALUES ('b', NULL)", 1};
};

TEST_F(Migrations, EachRunsOnceAndInOrder) {
  must(migrate(*db, std::vector{first}));
  must(migrate(*db, std::vector{first, second}));
  must(migrate(*db, std::vector{first, second}));
  EXPECT_EQ(count(), 2);
}

TEST_F(Migrations, OneThatFailsUndoesThoseBeforeIt) {
  must(migrate(*db, std::vector{first}));
  EXPECT_TRUE(
      fails(migrate(*db, std::vector{first, second, Migration{"nonsense", 1}}), ErrorKind::unavailable, "syntax"));
  EXPECT_EQ(count(), 1);
}

TEST_F(Migrations, ATransactionInWhichADeferredWriteFailedCannotCommitTheRest) {
  must(migrate(*db, std::vector{first}));
  {
    const auto transaction = must(db->begin(database::Mode::write));
    transaction->defer({"INSERT INTO t VALUES ('b', NULL)"});
    transaction->defer({"INSERT INTO absent VALUES (1)"});
    EXPECT_TRUE(fails(transaction->run({"SELECT 1"}), ErrorKind::unavailable, "absent"));
    EXPECT_TRUE(fails(transaction->commit(), ErrorKind::unavailable, "ended the transaction"));
  }
  EXPECT_EQ(count(), 1);
}

TEST_F(Migrations, EveryTableHasAKeyForBackupsToPageBy) {
  const auto tables = must(database::shapes_of(database::known_migrations().size()));
  EXPECT_TRUE(std::ranges::contains(tables, "ledger", &database::TableShape::name));
  for (const database::TableShape& table : tables) EXPECT_FALSE(table.key.empty()) << table.name;
}

TEST_F(Migrations, ParametersStayValuesWhateverTheyHold) {
  using namespace std::string_literals;
  must(migrate(*db, std::vector{first}));
  const std::string text = "'); DROP TABLE t; -- $1 ?";
  must(db->write(
      std::vector<database::Statement>{{"INSERT INTO t (y, x) VALUES ($2, $1)", {text, database::Blob{"\0\xFF"s}}}}));
  const database::Rows rows = must(db->read({"SELECT x, y FROM t WHERE x = $1", {text}}));
  ASSERT_EQ(rows.size(), 1);
  EXPECT_EQ(rows[0][1].bytes(), "\0\xFF"s);
}

}  // namespace
}  // namespace carbon::testing
