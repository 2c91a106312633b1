#include "iceberg/retention.h"

#include "iceberg/fixtures.h"

namespace carbon::iceberg {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

/// `main` has the snapshots 1 to 5, and 6 is on no branch. Snapshot N is 10 - N seconds old.
Result<Expired> expired_after(const std::vector<std::string>& more, Retention fallback) {
  std::vector<std::string> updates{add_snapshot(1, 1, "", start_ms + 1000)};
  for (std::int64_t id = 2; id <= 6; ++id) {
    updates.push_back(add_snapshot(id, id, fmt::format(", 'parent-snapshot-id': {}", id - 1), start_ms + (id * 1000)));
  }
  updates.push_back(set_ref("main", 5));
  updates.append_range(more);
  return find_expired(commit(new_table(), updates, start_ms + 6000), fallback, start_ms + 10'000);
}

std::set<std::int64_t> ids_after(const std::vector<std::string>& more, Retention fallback = {0, 1}) {
  return must(expired_after(more, fallback)).snapshot_ids;
}

TEST(Retention, ASnapshotStaysWhileItIsYoungOrAmongTheLast) {
  EXPECT_THAT(ids_after({}, {9000, 1}), IsEmpty());
  EXPECT_THAT(ids_after({}, {7000, 1}), ElementsAre(1, 2));
  EXPECT_THAT(ids_after({}, {7000, 4}), ElementsAre(1));
  EXPECT_THAT(ids_after({}), ElementsAre(1, 2, 3, 4, 6));
}

TEST(Retention, ARefsOwnRulesComeBeforeTheTablesAndThoseBeforeThePolicys) {
  const std::string by_table = set_property("history.expire.min-snapshots-to-keep", "3");
  EXPECT_THAT(ids_after({by_table}), ElementsAre(1, 2, 6));
  EXPECT_THAT(ids_after({by_table, set_ref("main", 5, "branch", ", 'min-snapshots-to-keep': 2")}),
              ElementsAre(1, 2, 3, 6));
  EXPECT_THAT(ids_after({set_property("history.expire.max-snapshot-age-ms", "8000")}), ElementsAre(1));
  EXPECT_THAT(ids_after({set_ref("side", 3, "branch", ", 'max-snapshot-age-ms': 8000")}), ElementsAre(1, 4, 6));
  EXPECT_TRUE(refused(expired_after({set_property("history.expire.max-snapshot-age-ms", "7d")}, {0, 1}), "7d"));
}

TEST(Retention, ARefKeepsItsSnapshotUntilItExpiresItselfAndMainNeverDoes) {
  const Expired expired =
      must(expired_after({set_ref("old", 1, "tag"), set_ref("kept", 2, "tag", ", 'max-ref-age-ms': 8000"),
                          set_property("history.expire.max-ref-age-ms", "1")},
                         {0, 1}));
  EXPECT_THAT(expired.refs, ElementsAre("old"));
  EXPECT_THAT(expired.snapshot_ids, ElementsAre(1, 3, 4, 6));
}

}  // namespace
}  // namespace carbon::iceberg
