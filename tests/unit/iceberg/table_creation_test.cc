
#include "iceberg/fixtures.h"

namespace carbon::iceberg {
namespace {

using ::testing::ElementsAre;

Result<TableMetadata> with_property(std::string_view key, std::string_view value) {
  return create(struct_of(usual_columns()), fmt::format(",'properties':{{'{}':'{}'}}", key, value));
}

Result<TableMetadata> staged(const std::vector<std::string>& updates) {
  return create_from_updates(must(parse_updates(updates)), start_ms);
}

std::vector<std::string> staged_updates(int format_version) {
  return {update("assign-uuid", "uuid", fmt::format("'{}'", some_uuid)),
          update("upgrade-format-version", "format-version", std::to_string(format_version)),
          add_schema({column(40, "a", "int"), column(7, "b", "int")}),
          update("set-current-schema", "schema-id", "-1"),
          add_spec(partition(7, "identity", "b", ",'field-id':1000")),
          update("set-default-spec", "spec-id", "-1"),
          add_order(""),
          update("set-default-sort-order", "sort-order-id", "-1"),
          update("set-location", "location", "'s3://b/t'")};
}

TEST(CreateTable, ReadsTheRequestAndTakesNullAsAbsent) {
  const std::string start = "{'name':'t','schema':" + struct_of({});
  const CreateTable full = must(parse_create_table(json_of(start + ",'location':'s3://b/x//','stage-create':true}")));
  EXPECT_EQ(full.name, "t");
  EXPECT_EQ(full.location, "s3://b/x");
  EXPECT_TRUE(full.staged);
  const CreateTable bare = must(parse_create_table(json_of(start + ",'location':null,'partition-spec':null}")));
  EXPECT_FALSE(bare.location);
  EXPECT_FALSE(bare.staged);
  EXPECT_TRUE(refused(parse_create_table(json_of("{'name':'t'}")), "Missing field \"schema\""));
}

TEST(CreateTable, StartsAtVersion2UnpartitionedAndUnsorted) {
  const TableMetadata table = must(create(struct_of(usual_columns(), ",'schema-id':5")));
  EXPECT_EQ(table.format_version, 2);
  EXPECT_EQ(table.uuid, some_uuid);
  EXPECT_EQ(table.location, "s3://b/t");
  EXPECT_EQ(table.last_updated_ms, start_ms);
  EXPECT_EQ(table.current_schema().id, 0);
  EXPECT_EQ(table.last_partition_id, 999);
  EXPECT_EQ(table.default_sort_order().id, 0);
  EXPECT_EQ(table.current_snapshot(), nullptr);
  EXPECT_TRUE(table.metadata_log.empty());
}

TEST(CreateTable, NumbersSiblingsBeforeChildrenAndLetsSourcesFollow) {
  const std::string map = "{'type':'map','key-id':60,'key':" + struct_of({column(62, "k", "int")}) +
                          ",'value-id':61,'value':'int','value-required':false}";
  const TableMetadata table =
      must(create(struct_of({column(0, "a", struct_of({column(30, "x", "int"), column(2147483647, "y", "int")})),
                             column(50, "m", map)}),
                  ",'partition-spec':{'spec-id':9,'fields':[" + partition(30, "bucket[4]", "p", ",'field-id':5") + "," +
                      partition(30, "identity", "q", ",'field-id':null") + "]},'write-order':{'order-id':9,'fields':[" +
                      sort_by(2147483647, "identity") + "]}"));
  const std::vector<Field>& fields = table.current_schema().fields;
  EXPECT_THAT(ids_of(fields), ElementsAre(1, 2));
  EXPECT_THAT(ids_of(fields[0].type.fields), ElementsAre(3, 4));
  EXPECT_THAT(ids_of(fields[1].type.fields), ElementsAre(5, 6));
  EXPECT_EQ(table.last_column_id, 7);
  EXPECT_EQ(table.default_spec().id, 0);
  EXPECT_THAT(ids_of(table.default_spec().fields), ElementsAre(1000, 1001));
  EXPECT_EQ(table.default_spec().fields[0].source_id, 3);
  EXPECT_EQ(table.last_partition_id, 1001);
  EXPECT_THAT(ids_of(table.sort_orders), ElementsAre(1));
  EXPECT_EQ(table.default_sort_order().fields[0].source_id, 4);
}

TEST(CreateTable, RefusesASourceThatTheRequestDoesNotHave) {
  const auto sorted_by = [](int id) {
    return create(struct_of({column(5, "a", "int")}), ",'write-order':{'fields':[" + sort_by(id, "identity") + "]}");
  };
  EXPECT_EQ(must(sorted_by(5)).default_sort_order().fields[0].source_id, 1);
  EXPECT_TRUE(refused(sorted_by(1), "Cannot find source column 1"));
}

TEST(CreateTable, DropsReservedPropertiesAndDefaultsTheCodec) {
  const std::string codec = "write.parquet.compression-codec";
  EXPECT_EQ(must(with_property("uuid", "x")).properties, (Properties{{codec, "zstd"}}));
  EXPECT_EQ(must(with_property("format-version", "1")).properties, (Properties{{codec, "zstd"}}));
  EXPECT_EQ(must(with_property(codec, "gzip")).properties, (Properties{{codec, "gzip"}}));
}

TEST(CreateTable, ChecksThePropertiesThatWritersDependOn) {
  for (const char* version : {"0", "4", "two", "4294967298"}) {
    EXPECT_TRUE(refused(with_property("format-version", version), "version")) << version;
  }
  EXPECT_EQ(must(with_property("commit.retry.num-retries", "0")).properties.size(), 2);
  EXPECT_TRUE(refused(with_property("commit.retry.num-retries", "-1"), "at least 0"));
  EXPECT_TRUE(refused(with_property("write.metadata.previous-versions-max", "many"), "must be a 32-bit integer"));
  EXPECT_EQ(must(with_property("write.metadata.metrics.column.name", "full")).properties.size(), 2);
  EXPECT_TRUE(refused(with_property("write.metadata.metrics.column.nope", "full"), "names a column"));
}

TEST(CreateTable, HandlesTenThousandColumns) {
  std::vector<std::string> columns;
  for (int i = 10'000; i > 0; --i) columns.push_back(column(i, fmt::format("c{}", i), "int"));
  const TableMetadata table = must(create(struct_of(columns)));
  EXPECT_EQ(table.last_column_id, 10'000);
  EXPECT_EQ(must(parse_table_metadata(parsed(serialize(table)))), table);
}

TEST(StagedCreate, KeepsFieldIdsAndStartsAtTheRequestedVersion) {
  for (const int version : {1, 2, 3}) {
    std::vector<std::string> updates = staged_updates(version);
    updates.push_back(add_snapshot(5, version > 1 ? 1 : 0, version == 3 ? ",'first-row-id':0,'added-rows':2" : ""));
    updates.push_back(set_ref("main", 5));
    const TableMetadata table = must(staged(updates));
    EXPECT_EQ(table.format_version, version);
    EXPECT_THAT(ids_of(table.current_schema().fields), ElementsAre(40, 7));
    EXPECT_EQ(table.last_column_id, 40);
    EXPECT_EQ(table.current_snapshot_id(), 5);
    EXPECT_TRUE(table.metadata_log.empty());
  }
  EXPECT_TRUE(refused(staged(staged_updates(4)), "Unsupported format version"));
}

TEST(StagedCreate, NeedsItsPartsInOrder) {
  const auto with_first = [](const std::string& first) {
    std::vector<std::string> updates = staged_updates(2);
    updates.insert(updates.begin(), first);
    return staged(updates);
  };
  EXPECT_EQ(must(with_first(set_property("a", "b"))).properties, (Properties{{"a", "b"}}));
  EXPECT_TRUE(refused(with_first(add_snapshot(5, 1)), "Cannot add a snapshot before a schema"));
  EXPECT_TRUE(refused(with_first(add_spec("")), "before a schema"));
  EXPECT_TRUE(
      refused(staged({add_schema(usual_columns())}), "A table needs a schema, a partition spec and a sort order"));
}

}  // namespace
}  // namespace carbon::iceberg
