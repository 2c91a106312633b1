#include <set>

#include "iceberg/fixtures.h"

namespace carbon::iceberg {
namespace {

Result<TableCommit> parse_requirements(const std::string& list) {
  return parse_table_commit(json_of("{'requirements':[" + list + "],'updates':null}"));
}

Result<void> check(const TableMetadata* table, const std::string& requirement) {
  return check_requirements(table, must(parse_requirements(requirement)).requirements);
}

template <class... Updates>
std::vector<TableUpdate> one_of_each(const std::variant<Updates...>&) {
  return {Updates{}...};
}

TEST(TableCommit, RefusesWhatItDoesNotKnow) {
  EXPECT_TRUE(must(parse_table_commit(json_of("{'identifier':7,'requirements':null,'updates':[]}"))).updates.empty());
  EXPECT_TRUE(refused(parse_updates({"{'action':'explode'}"}), "Unknown update action \"explode\""));
  EXPECT_TRUE(refused(parse_updates({"{'action':'add-view-version'}"}), "Unknown update action"));
  EXPECT_TRUE(refused(parse_updates({"{}"}), "Missing field \"action\""));
  EXPECT_TRUE(refused(parse_updates({"3"}), "Expected a JSON object"));
  EXPECT_TRUE(refused(parse_updates({update("set-current-schema", "schema-id", "2147483648")}), "32-bit integer"));
  EXPECT_TRUE(refused(parse_requirements("{'type':'assert-view-uuid','uuid':'x'}"), "Unknown table requirement"));
}

TEST(TableCommit, CreatesOnlyWithAssertCreateAlone) {
  const std::string on_schema = "{'type':'assert-current-schema-id','current-schema-id':0}";
  EXPECT_TRUE(must(parse_requirements("{'type':'assert-create'}")).creates());
  EXPECT_FALSE(must(parse_requirements(on_schema)).creates());
  EXPECT_TRUE(refused(parse_requirements(on_schema + ",{'type':'assert-create'}"), "no other requirement"));
}

TEST(TableUpdates, TouchDataIfTheyConcernSnapshotsRefsStatisticsOrKeys) {
  std::set<std::string_view> all;
  std::set<std::string_view> data;
  for (const TableUpdate& one : one_of_each(TableUpdate())) {
    all.insert(action_of(one));
    if (touches_data(one)) data.insert(action_of(one));
  }
  EXPECT_EQ(all.size(), 23);
  EXPECT_EQ(data,
            (std::set<std::string_view>{"add-snapshot", "remove-snapshots", "set-snapshot-ref", "remove-snapshot-ref",
                                        "set-statistics", "remove-statistics", "set-partition-statistics",
                                        "remove-partition-statistics", "add-encryption-key", "remove-encryption-key"}));
}

TEST(Requirements, OnExistenceAndIdentity) {
  const TableMetadata table = new_table();
  const auto uuid_is = [](std::string_view uuid) {
    return fmt::format("{{'type':'assert-table-uuid','uuid':'{}'}}", uuid);
  };
  EXPECT_TRUE(check(nullptr, "{'type':'assert-create'}"));
  EXPECT_TRUE(conflicts(check(&table, "{'type':'assert-create'}"), "Requirement failed: table already exists"));
  EXPECT_TRUE(check(&table, uuid_is("0B6F5A52-7C1E-4D0A-9A53-2F1C3E4D5A6B")));
  EXPECT_TRUE(conflicts(check(&table, uuid_is(other_uuid)), "Requirement failed: UUID does not match"));
  EXPECT_TRUE(conflicts(check(nullptr, uuid_is(some_uuid)), "Requirement failed: table does not exist"));
}

TEST(Requirements, OnIdsHoldOnlyForTheTablesOwn) {
  TableMetadata table = new_table();
  table.current_schema_id = 4;
  table.default_spec_id = 5;
  table.default_sort_order_id = 6;
  const auto expect_only = [&](std::string_view name, int id, std::string_view what) {
    const auto expecting = [&](int value) {
      return check(&table, fmt::format("{{'type':'assert-{0}','{0}':{1}}}", name, value));
    };
    EXPECT_TRUE(expecting(id)) << name;
    EXPECT_TRUE(conflicts(expecting(id + 1), fmt::format("Requirement failed: {} changed", what)));
  };
  expect_only("last-assigned-field-id", 3, "last assigned field id");
  expect_only("current-schema-id", 4, "current schema");
  expect_only("last-assigned-partition-id", 999, "last assigned partition id");
  expect_only("default-spec-id", 5, "default partition spec");
  expect_only("default-sort-order-id", 6, "default sort order");
}

TEST(Requirements, OnARefTakeNoSnapshotAsNoRef) {
  const TableMetadata table =
      commit(new_table(), {add_snapshot(9007199254740993, 1), set_ref("main", 9007199254740993)});
  const auto ref_is = [&](std::string_view name, std::string_view more) {
    return check(&table, fmt::format("{{'type':'assert-ref-snapshot-id','ref':'{}'{}}}", name, more));
  };
  EXPECT_TRUE(ref_is("main", ",'snapshot-id':9007199254740993"));
  EXPECT_TRUE(conflicts(ref_is("main", ",'snapshot-id':9007199254740992"), "branch main has changed"));
  EXPECT_TRUE(conflicts(ref_is("main", ",'snapshot-id':null"), "branch main was created concurrently"));
  EXPECT_TRUE(ref_is("dev", ",'snapshot-id':null"));
  EXPECT_TRUE(ref_is("dev", ""));
  EXPECT_TRUE(conflicts(ref_is("dev", ",'snapshot-id':1"), "dev is missing"));
}

TEST(AssignUuid, CannotChangeATablesUuid) {
  const auto assign = [](std::string_view uuid) { return update("assign-uuid", "uuid", fmt::format("'{}'", uuid)); };
  TableMetadata table = new_table(1);
  EXPECT_TRUE(changes_nothing(table, {assign(some_uuid)}));
  EXPECT_TRUE(refused(try_commit(table, {assign(other_uuid)}), "Cannot reassign uuid"));
  table.uuid.clear();
  EXPECT_EQ(commit(table, {assign(other_uuid)}).uuid, other_uuid);
  EXPECT_TRUE(refused(try_commit(table, {assign("7")}), "not a UUID"));
}

TEST(UpgradeFormatVersion, GoesOnlyUpAndOnlyTo3) {
  const auto to = [](const char* version) { return update("upgrade-format-version", "format-version", version); };
  const TableMetadata table = commit(new_table(1), {add_snapshot(1, 0), to("3")});
  EXPECT_EQ(table.format_version, 3);
  EXPECT_EQ(table.next_row_id, 0);
  EXPECT_TRUE(changes_nothing(table, {to("3")}));
  EXPECT_TRUE(refused(try_commit(table, {to("2")}), "Cannot downgrade"));
  EXPECT_TRUE(refused(try_commit(table, {to("4")}), "Unsupported format version"));
}

TEST(SetLocation, StripsTrailingSlashes) {
  const auto to = [](const char* location) { return update("set-location", "location", location); };
  EXPECT_EQ(commit(new_table(), {to("'s3://b/u//'")}).location, "s3://b/u");
  EXPECT_TRUE(changes_nothing(new_table(), {to("'s3://b/t/'")}));
  EXPECT_TRUE(refused(try_commit(new_table(), {to("'/'")}), "empty location"));
}

TEST(TableProperties, ChangeInOrderAndOnlyRealChangesCount) {
  const std::string remove = update("remove-properties", "removals", "['a','never']");
  const TableMetadata table = commit(new_table(), {remove, set_property("a", "1"), set_property("a", "2")});
  EXPECT_EQ(table.properties.at("a"), "2");
  EXPECT_FALSE(commit(table, {remove}).properties.contains("a"));
  EXPECT_TRUE(changes_nothing(table, {}));
  EXPECT_TRUE(changes_nothing(table, {remove, set_property("a", "2")}));
}

TEST(MetadataLog, KeepsTheNewestFilesByTheLimitAfterTheCommit) {
  const std::string limit = "write.metadata.previous-versions-max";
  TableMetadata table = new_table();
  for (int i = 1; i <= 102; ++i) table = commit(table, {set_property("n", std::to_string(i))}, start_ms + i);
  ASSERT_EQ(table.metadata_log.size(), 100);
  EXPECT_EQ(table.metadata_log.front(), (MetadataLogEntry{start_ms + 2, "s3://b/t/2.metadata.json"}));
  EXPECT_EQ(commit(table, {set_property(limit, "2")}).metadata_log.size(), 2);
  EXPECT_EQ(commit(table, {set_property(limit, "-5")}).metadata_log,
            (std::vector{MetadataLogEntry{start_ms + 102, "s3://b/t/102.metadata.json"}}));
  EXPECT_TRUE(refused(try_commit(table, {set_property(limit, "many")}), limit));
}

TEST(LastUpdated, FollowsTheClockButNeverFalls) {
  EXPECT_EQ(commit(new_table(), {set_property("a", "b")}, start_ms + 5).last_updated_ms, start_ms + 5);
  EXPECT_EQ(commit(new_table(), {set_property("a", "b")}, start_ms - 3'600'000).last_updated_ms, start_ms);
}

}  // namespace
}  // namespace carbon::iceberg
