
#include "iceberg/fixtures.h"

namespace carbon::iceberg {
namespace {

using ::testing::ElementsAre;
using ::testing::IsEmpty;

constexpr std::int64_t hour_ms = 3'600'000;

std::string remove_snapshots(std::string_view ids) { return update("remove-snapshots", "snapshot-ids", ids); }

std::string set_statistics(int id, std::string_view path) {
  return update("set-statistics", "statistics",
                fmt::format("{{'snapshot-id':{},'statistics-path':'{}','file-size-in-bytes':9,"
                            "'file-footer-size-in-bytes':3,'blob-metadata':[]}}",
                            id, path));
}

std::string set_partition_statistics(int id, std::string_view path) {
  return update("set-partition-statistics", "partition-statistics",
                fmt::format("{{'snapshot-id':{},'statistics-path':'{}','file-size-in-bytes':9}}", id, path));
}

/// Snapshots 1 to `count`, each made current by a commit of its own; snapshot N is dated N ms after the start.
TableMetadata with_history(int count) {
  TableMetadata table = new_table();
  for (int id = 1; id <= count; ++id) {
    table = commit(table, {add_snapshot(id, id, "", start_ms + id), set_ref("main", id)}, start_ms + 100);
  }
  return table;
}

std::vector<std::int64_t> logged_ids(const TableMetadata& table) {
  std::vector<std::int64_t> ids;
  ids.reserve(table.snapshot_log.size());
  for (const SnapshotLogEntry& entry : table.snapshot_log) ids.push_back(entry.snapshot_id);
  return ids;
}

TEST(AddSnapshot, MovesNoRefAndNeedsANewId) {
  const TableMetadata table = commit(new_table(), {add_snapshot(7, 1)});
  EXPECT_THAT(ids_of(table.snapshots), ElementsAre(7));
  EXPECT_EQ(table.current_snapshot(), nullptr);
  EXPECT_THAT(table.snapshot_log, IsEmpty());
  EXPECT_TRUE(refused(try_commit(table, {add_snapshot(7, 2)}), "Snapshot 7 already exists"));
  EXPECT_TRUE(refused(try_commit(table, {remove_snapshots("[7]"), add_snapshot(7, 2)}), "this commit removes it"));
  EXPECT_TRUE(refused(try_commit(table, {add_snapshot(-1, 2)}), "stands for no snapshot"));
}

TEST(AddSnapshot, NeedsAManifestListAndAKnownOperation) {
  const auto add = [](const std::string& more) {
    return try_commit(new_table(1),
                      {update("add-snapshot", "snapshot", "{'snapshot-id':1,'timestamp-ms':1" + more + "}")});
  };
  EXPECT_EQ(must(add(",'manifest-list':'m'"))->snapshots[0].summary.find("operation"), "overwrite");
  EXPECT_TRUE(refused(add(",'manifests':['m']"), "no manifest-list"));
  EXPECT_TRUE(refused(add(",'manifest-list':'m','summary':{'operation':'merge'}"), "its operation must be"));
}

TEST(SequenceNumbers, MustRiseUnlessTheSnapshotHasNoParent) {
  const TableMetadata table = with_history(2);
  EXPECT_EQ(commit(table, {add_snapshot(9, 3, ",'parent-snapshot-id':2")}).last_sequence_number, 3);
  EXPECT_TRUE(conflicts(try_commit(table, {add_snapshot(9, 2, ",'parent-snapshot-id':2")}), "sequence number 2"));
  EXPECT_EQ(commit(table, {add_snapshot(9, 1)}).last_sequence_number, 2);
  EXPECT_TRUE(refused(try_commit(table, {add_snapshot(9, -1)}), "negative"));
}

TEST(SequenceNumbers, StayZeroInVersion1) {
  EXPECT_EQ(commit(new_table(1), {add_snapshot(1, 0), add_snapshot(2, 0, ",'parent-snapshot-id':1")}).snapshots.size(),
            2);
  EXPECT_TRUE(refused(try_commit(new_table(1), {add_snapshot(1, 1)}), "must be 0 in v1"));
}

TEST(RowIds, AreNeverGivenOutTwice) {
  const TableMetadata table = commit(new_table(3), {add_snapshot(1, 1, ",'first-row-id':10,'added-rows':5")});
  const auto add = [&](std::string_view more) { return try_commit(table, {add_snapshot(2, 2, more)}); };
  EXPECT_EQ(table.next_row_id, 15);
  EXPECT_EQ(must(add(",'first-row-id':15,'added-rows':1"))->next_row_id, 16);
  EXPECT_TRUE(conflicts(add(",'first-row-id':14,'added-rows':1"), "behind the table's next-row-id"));
  EXPECT_TRUE(refused(add(""), "v3 needs a first-row-id"));
  EXPECT_TRUE(refused(add(",'first-row-id':15"), "needs added-rows"));
  EXPECT_TRUE(refused(add(",'first-row-id':15,'added-rows':-1"), "negative"));
  EXPECT_TRUE(refused(add(",'first-row-id':15,'added-rows':9223372036854775807"), "exceed 64 bits"));
}

TEST(Refs, OnlyMainIsCurrentAndLogged) {
  const TableMetadata table = commit(with_history(2), {set_ref("dev", 1), set_ref("v1", 1, "tag")});
  EXPECT_EQ(table.current_snapshot()->id, 2);
  EXPECT_EQ(table.snapshot_log, (std::vector<SnapshotLogEntry>{{start_ms + 1, 1}, {start_ms + 2, 2}}));
  EXPECT_TRUE(table.refs.at("v1").is_tag);
  EXPECT_TRUE(changes_nothing(table, {set_ref("main", 2), set_ref("v1", 1, "tag")}));
}

TEST(Refs, AreRefusedIfJavaCouldNotLoadThem) {
  const TableMetadata table = with_history(1);
  const TableMetadata kept = commit(table, {set_ref("main", 1, "branch", ",'min-snapshots-to-keep':1")});
  EXPECT_EQ(kept.refs.at("main").min_snapshots_to_keep, 1);
  EXPECT_EQ(kept.snapshot_log, table.snapshot_log);
  EXPECT_TRUE(refused(try_commit(table, {set_ref("dev", 9)}), "unknown snapshot 9"));
  EXPECT_TRUE(refused(try_commit(table, {set_ref("main", 1, "tag")}), "must be a branch"));
  EXPECT_TRUE(refused(try_commit(table, {set_ref("x", 1, "twig")}), "branch or tag"));
  EXPECT_TRUE(refused(try_commit(table, {set_ref("x", 1, "tag", ",'min-snapshots-to-keep':1")}), "only a branch"));
  EXPECT_TRUE(refused(try_commit(table, {set_ref("x", 1, "tag", ",'max-ref-age-ms':0")}), "must be positive"));
}

TEST(Refs, RemovingMainClearsTheCurrentSnapshotAndKeepsTheLog) {
  const std::string remove = update("remove-snapshot-ref", "ref-name", "'main'");
  const TableMetadata table = commit(with_history(2), {remove});
  EXPECT_EQ(table.current_snapshot(), nullptr);
  EXPECT_THAT(logged_ids(table), ElementsAre(1, 2));
  EXPECT_TRUE(changes_nothing(table, {remove}));
}

TEST(SnapshotLog, DatesARollbackByTheCatalogsClock) {
  EXPECT_EQ(commit(with_history(2), {set_ref("main", 1)}, start_ms + 500).snapshot_log.back(),
            (SnapshotLogEntry{start_ms + 500, 1}));
}

TEST(SnapshotLog, LeavesOutSnapshotsThatNobodySawAsCurrent) {
  const TableMetadata table =
      commit(with_history(1), {add_snapshot(2, 2), set_ref("main", 2), add_snapshot(3, 3), set_ref("main", 3)});
  EXPECT_THAT(logged_ids(table), ElementsAre(1, 3));
}

TEST(WritersClock, MayBeAMinuteAheadWithoutLockingOthersOut) {
  const auto ahead_by = [](std::int64_t ms) {
    return try_commit(new_table(), {add_snapshot(1, 1, "", start_ms + ms), set_ref("main", 1)});
  };
  const TableMetadata table = *must(ahead_by(60'000));
  EXPECT_EQ(table.last_updated_ms, start_ms);
  EXPECT_EQ(commit(table, {add_snapshot(2, 2), set_ref("main", 2)}).snapshot_log.back(),
            (SnapshotLogEntry{start_ms, 2}));
  EXPECT_TRUE(refused(ahead_by(60'001), "check the writer's clock"));
  EXPECT_TRUE(refused(ahead_by(9223372036854775807 - start_ms), "check the writer's clock"));
}

TEST(WritersClock, FarBehindIsLoggedAtTheTimeOfTheCommit) {
  const TableMetadata table =
      commit(with_history(1), {add_snapshot(2, 2, "", start_ms - hour_ms), set_ref("main", 2)}, start_ms + 500);
  EXPECT_EQ(table.snapshot_log.back(), (SnapshotLogEntry{start_ms + 500, 2}));
  EXPECT_EQ(table.current_snapshot()->timestamp_ms, start_ms - hour_ms);
  EXPECT_TRUE(refused(try_commit(table, {add_snapshot(3, 3, "", -1)}), "timestamp-ms is negative"));
}

TEST(RemoveSnapshots, TakesTheirRefsStatisticsAndEarlierHistory) {
  const TableMetadata table =
      commit(with_history(4), {set_ref("v2", 2, "tag"), set_statistics(2, "s"), set_partition_statistics(2, "p")});
  const TableMetadata after = commit(table, {remove_snapshots("[2,99]")});
  EXPECT_THAT(ids_of(after.snapshots), ElementsAre(1, 3, 4));
  EXPECT_THAT(logged_ids(after), ElementsAre(3, 4));
  EXPECT_FALSE(after.refs.contains("v2"));
  EXPECT_THAT(after.statistics, IsEmpty());
  EXPECT_THAT(after.partition_statistics, IsEmpty());
  EXPECT_EQ(commit(table, {remove_snapshots("[4]")}).current_snapshot(), nullptr);
  EXPECT_TRUE(changes_nothing(table, {remove_snapshots("[99]")}));
}

TEST(RemoveSnapshots, HandlesTenThousandUpdatesOfOneIdEach) {
  std::vector<std::string> adds;
  std::vector<std::string> removes;
  for (int id = 1; id <= 10'001; ++id) {
    adds.push_back(add_snapshot(id, id));
    adds.push_back(set_ref(fmt::format("t{}", id), id, "tag"));
    if (id != 5'000) removes.push_back(remove_snapshots(fmt::format("[{}]", id)));
  }
  const TableMetadata table = commit(commit(new_table(), adds), removes);
  EXPECT_THAT(ids_of(table.snapshots), ElementsAre(5'000));
  EXPECT_EQ(table.refs.size(), 1);
}

TEST(Statistics, AreOneFileOfEachKindPerSnapshot) {
  const TableMetadata table = commit(with_history(1), {set_statistics(1, "old"), set_partition_statistics(1, "old"),
                                                       set_statistics(1, "s"), set_partition_statistics(1, "p")});
  EXPECT_EQ(table.statistics, (std::vector{StatisticsFile{1, "s", 9, 3}}));
  EXPECT_EQ(table.partition_statistics, (std::vector{PartitionStatisticsFile{1, "p", 9}}));
  EXPECT_THAT(commit(table, {update("remove-statistics", "snapshot-id", "1")}).statistics, IsEmpty());
  EXPECT_THAT(commit(table, {update("remove-partition-statistics", "snapshot-id", "1")}).partition_statistics,
              IsEmpty());
  EXPECT_TRUE(changes_nothing(table, {set_statistics(1, "s"), update("remove-statistics", "snapshot-id", "2")}));
}

TEST(EncryptionKeys, AreNeverReplaced) {
  const auto add = [](std::string_view bytes) {
    return update("add-encryption-key", "encryption-key",
                  fmt::format("{{'key-id':'k','encrypted-key-metadata':'{}'}}", bytes));
  };
  const TableMetadata table = commit(new_table(3), {add("a2V5cw==")});
  EXPECT_EQ(table.encryption_keys, (std::vector{EncryptionKey{"k", "a2V5cw=="}}));
  EXPECT_TRUE(changes_nothing(table, {add("AAAA"), update("remove-encryption-key", "key-id", "'other'")}));
  EXPECT_THAT(commit(table, {update("remove-encryption-key", "key-id", "'k'")}).encryption_keys, IsEmpty());
  EXPECT_TRUE(refused(try_commit(table, {add("not base64")}), "must be base64"));
}

}  // namespace
}  // namespace carbon::iceberg
