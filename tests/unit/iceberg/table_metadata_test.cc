
#include "iceberg/fixtures.h"

namespace carbon::iceberg {
namespace {

using ::testing::ElementsAre;

/// Every field that the format has, and one that it does not have at every level.
json::Value full_table() {
  return json_of(R"({'x':[1,{'y':null}],'format-version':3,'table-uuid':'0b6f5a52-7c1e-4d0a-9a53-2f1c3e4d5a6b',
    'location':'s3://b/t','last-updated-ms':500000,'last-sequence-number':2,'next-row-id':7,'last-column-id':7,
    'current-schema-id':1,'schemas':[{'x':1,'type':'struct','schema-id':1,'identifier-field-ids':[1],'fields':[
      {'x':2,'id':1,'name':'id','required':true,'type':'long','doc':'é\n\u0000\\','initial-default':1,'write-default':2},
      {'id':2,'name':'m','required':false,'type':{'x':3,'type':'map','key-id':3,'key':'string','value-id':4,
        'value-required':false,'value':{'x':4,'type':'list','element-id':5,'element-required':true,'element':
          {'x':5,'type':'struct','fields':[{'x':6,'id':6,'name':'v','required':false,'type':'decimal(9, 2)'}]}}}}]}],
    'default-spec-id':2,'last-partition-id':1000,'partition-specs':[{'x':7,'spec-id':2,'fields':[
      {'x':8,'field-id':1000,'source-id':1,'name':'p','transform':'hilbert[3]'}]}],
    'default-sort-order-id':3,'sort-orders':[{'x':9,'order-id':3,'fields':[
      {'x':10,'source-id':1,'transform':'identity','direction':'asc','null-order':'nulls-last'}]}],
    'properties':{'a':'{:['},'current-snapshot-id':9223372036854775807,
    'refs':{'main':{'x':11,'type':'branch','snapshot-id':9223372036854775807,'min-snapshots-to-keep':1,
      'max-snapshot-age-ms':2,'max-ref-age-ms':3}},
    'snapshots':[{'snapshot-id':1,'timestamp-ms':1,'manifest-list':'l1','summary':{'operation':'append'}},
      {'x':12,'snapshot-id':9223372036854775807,'parent-snapshot-id':1,'sequence-number':2,'timestamp-ms':2,
       'manifest-list':'l2','summary':{'operation':'delete','n':'1'},'schema-id':1,'first-row-id':0,'added-rows':7,
       'key-id':'k'}],
    'statistics':[{'x':13,'snapshot-id':1,'statistics-path':'s','file-size-in-bytes':9,'file-footer-size-in-bytes':3,
      'blob-metadata':[{'x':14,'type':'ndv','snapshot-id':1,'sequence-number':0,'fields':[1],'properties':{'a':'b'}}]}],
    'partition-statistics':[{'x':15,'snapshot-id':1,'statistics-path':'p','file-size-in-bytes':9}],
    'encryption-keys':[{'x':16,'key-id':'k','encrypted-key-metadata':'AAAA','encrypted-by-id':'j','properties':{'a':'b'}}],
    'snapshot-log':[{'timestamp-ms':400000,'snapshot-id':1},{'x':17,'timestamp-ms':400001,'snapshot-id':9223372036854775807}],
    'metadata-log':[{'x':18,'timestamp-ms':400000,'metadata-file':'f'}]})");
}

json::Value early_v1_table() {
  return json_of("{'format-version':1,'location':'s3://b/t/','last-updated-ms':9,'last-column-id':3,'schema':" +
                 struct_of(usual_columns()) + ",'partition-spec':[" + partition(1, "identity", "id") + "," +
                 partition(3, "day", "d") +
                 "],'current-snapshot-id':4,'snapshots':[{'snapshot-id':4,'timestamp-ms':9,'manifests':['m']}]}");
}

Result<TableMetadata> parse_with(std::string_view pointer, const char* replacement) {
  json::Value table = full_table();
  table.at_pointer(pointer) = json_of(replacement);
  return parse_table_metadata(table);
}

void collect_values(json::Value& value, std::vector<json::Value*>& found) {
  found.push_back(&value);
  if (value.is_array()) {
    for (json::Value& item : value.get_array()) collect_values(item, found);
  } else if (value.is_object()) {
    for (auto& member : value.get_object()) collect_values(member.value(), found);
  }
}

TEST(TableMetadataJson, KeepsEveryFieldKnownOrNot) {
  EXPECT_EQ(parsed(serialize(must(parse_table_metadata(full_table())))), full_table());
}

TEST(TableMetadataJson, KeepsUnknownFieldsThroughACommit) {
  const TableMetadata base = must(parse_table_metadata(full_table()));
  const json::Value after = parsed(
      serialize(commit(base, {add_snapshot(3, 3, ",'first-row-id':7,'added-rows':0,'x':19"), set_ref("main", 3)})));
  for (const char* pointer :
       {"/x", "/schemas", "/partition-specs", "/sort-orders", "/refs/main/x", "/snapshots/1", "/statistics",
        "/partition-statistics", "/encryption-keys", "/snapshot-log/1", "/metadata-log/0"}) {
    EXPECT_EQ(after.at_pointer(pointer), full_table().at_pointer(pointer)) << pointer;
  }
  EXPECT_EQ(after.at_pointer("/snapshots/2/x"), 19);
}

TEST(TableMetadataJson, WritesWhatEachFormatVersionHas) {
  for (const int version : {1, 2, 3}) {
    const TableMetadata table = new_table(version);
    const std::string text = serialize(table);
    const json::Object written = parsed(text).as_object();
    EXPECT_EQ(written.contains("schema"), version == 1);
    EXPECT_EQ(written.contains("partition-spec"), version == 1);
    EXPECT_EQ(written.contains("last-sequence-number"), version >= 2);
    EXPECT_EQ(written.contains("next-row-id"), version == 3);
    EXPECT_EQ(written.contains("current-snapshot-id"), version < 3);
    EXPECT_EQ(text.contains("\"current-snapshot-id\":-1"), version < 3);
    EXPECT_FALSE(text.contains("null"));
    EXPECT_EQ(must(parse_table_metadata(written)), table);
  }
}

TEST(TableMetadataJson, CanLeaveOutSnapshotsWithoutARef) {
  const TableMetadata table = must(parse_table_metadata(full_table()));
  const TableMetadata trimmed = must(parse_table_metadata(parsed(serialize(table, Snapshots::refs))));
  EXPECT_THAT(ids_of(trimmed.snapshots), ElementsAre(9223372036854775807));
  EXPECT_EQ(trimmed.snapshot_log, table.snapshot_log);
}

TEST(TableMetadataJson, ReadsTheEarlyFormOfVersion1Only) {
  const TableMetadata table = must(parse_table_metadata(early_v1_table()));
  EXPECT_EQ(table.uuid, "");
  EXPECT_EQ(table.location, "s3://b/t");
  EXPECT_THAT(ids_of(table.default_spec().fields), ElementsAre(1000, 1001));
  EXPECT_EQ(table.last_partition_id, 1001);
  EXPECT_EQ(table.default_sort_order().id, 0);
  EXPECT_EQ(table.refs.at("main").snapshot_id, 4);
  EXPECT_THAT(*table.current_snapshot()->manifests, ElementsAre("m"));
  EXPECT_EQ(must(parse_table_metadata(parsed(serialize(table)))), table);

  json::Value later = early_v1_table();
  later.as_object()["format-version"] = 2;
  later.as_object()["last-sequence-number"] = 0;
  EXPECT_TRUE(refused(parse_table_metadata(later), "Missing field \"schemas\""));
}

TEST(TableMetadataJson, WritesNoKeyTwiceAfterAnUpgrade) {
  json::Value early = early_v1_table();
  early.as_object()["table-uuid"] = some_uuid;
  early.as_object()["last-sequence-number"] = 0;
  early.as_object()["next-row-id"] = 0;
  const TableMetadata table =
      commit(must(parse_table_metadata(early)), {update("upgrade-format-version", "format-version", "3")});
  EXPECT_EQ(table.unknown.members, "");
}

TEST(TableMetadata, IsRefusedIfItContradictsItself) {
  for (const auto& [pointer, value, message] : {
           std::array{"/format-version", "4", "Unsupported format version"},
           {"/format-version", "2", "not supported until v3"},
           {"/table-uuid", "null", "must be a UUID"},
           {"/location", "''", "needs a location"},
           {"/next-row-id", "null", "Missing field \"next-row-id\""},
           {"/current-schema-id", "0", "current schema"},
           {"/default-spec-id", "0", "current partition spec"},
           {"/default-sort-order-id", "0", "current sort order"},
           {"/sort-orders/0/fields", "[]", "the id 0 is for the order without fields"},
           {"/last-sequence-number", "1", "above the table's last-sequence-number"},
           {"/current-snapshot-id", "1", "not that of the branch main"},
           {"/current-snapshot-id", "-1", "not that of the branch main"},
           {"/snapshots/1/snapshot-id", "1", "More than one snapshot has the id 1"},
           {"/snapshots/1/snapshot-id", "2", "names the unknown snapshot"},
           {"/snapshots/1/snapshot-id", "2.0", "must be a 64-bit integer"},
       }) {
    EXPECT_TRUE(refused(parse_with(pointer, value), message)) << pointer;
  }
}

TEST(TableMetadata, LetsTimeRunBackwardsByAMinuteAtMost) {
  EXPECT_TRUE(parse_with("/snapshot-log/1/timestamp-ms", "340000"));
  EXPECT_TRUE(refused(parse_with("/snapshot-log/1/timestamp-ms", "339999"), "snapshot-log is not in time order"));
  EXPECT_TRUE(parse_with("/last-updated-ms", "340001"));
  EXPECT_TRUE(refused(parse_with("/last-updated-ms", "340000"), "before the last entry of the snapshot-log"));
  EXPECT_TRUE(parse_with("/metadata-log/0/timestamp-ms", "560000"));
  EXPECT_TRUE(
      refused(parse_with("/metadata-log/0/timestamp-ms", "560001"), "before the last entry of the metadata-log"));
}

TEST(TableMetadataJson, RefusesOrKeepsAnyValueInAnyPlace) {
  json::Value document = full_table();
  std::vector<json::Value*> places;
  collect_values(document, places);
  int refusals = 0;
  for (json::Value* place : places) {
    for (const char* odd :
         {"null", "true", "-1", "2147483647", "-9223372036854775808", "1e400", "''", "[]", "[0]", "{}"}) {
      json::Value other(json_of(odd), document.storage());
      place->swap(other);
      if (const Result<TableMetadata> table = parse_table_metadata(document)) {
        EXPECT_EQ(must(parse_table_metadata(parsed(serialize(*table)))), *table) << document;
      } else {
        EXPECT_EQ(table.error().kind, ErrorKind::bad_request);
        ++refusals;
      }
      place->swap(other);
    }
  }
  EXPECT_GT(refusals, 1000);
}

}  // namespace
}  // namespace carbon::iceberg
