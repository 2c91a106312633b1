
#include "base/text.h"
#include "iceberg/fixtures.h"
#include "iceberg/view_commit.h"
#include "iceberg/view_creation.h"
#include "iceberg/view_metadata_json.h"

namespace carbon::iceberg {
namespace {

using ::testing::ElementsAre;

std::string sql(std::string_view dialect, std::string_view text = "select 1") {
  return fmt::format("{{'type':'sql','dialect':'{}','sql':'{}'}}", dialect, text);
}

std::string version(std::string_view representations, int schema_id = 0, int id = 1) {
  return fmt::format(
      "{{'version-id':{},'timestamp-ms':42,'schema-id':{},'summary':{{}},'default-namespace':['ns'],"
      "'representations':[{}]}}",
      id, schema_id, representations);
}

std::string add_version(std::string_view representations, int schema_id = 0, int id = 1) {
  return update("add-view-version", "view-version", version(representations, schema_id, id));
}

std::string use_version(int id = -1) {
  return update("set-current-view-version", "view-version-id", std::to_string(id));
}

Result<ViewMetadata> create_view(std::string_view representations) {
  CARBON_ASSIGN(const CreateView request,
                parse_create_view(json_of(fmt::format("{{'name':'v','schema':{},'view-version':{}}}",
                                                      struct_of({column(0, "a", "variant")}, ",'schema-id':5"),
                                                      version(representations, 9, 7)))));
  return new_view_metadata(request, some_uuid, "s3://b/v/", start_ms);
}

ViewMetadata new_view() { return must(create_view(sql("spark"))); }

Result<std::optional<ViewMetadata>> try_replace(const ViewMetadata& base, const std::vector<std::string>& updates) {
  CARBON_ASSIGN(const ViewCommit request, parse_view_commit(json_of("{'updates':[" + join(updates, ",") + "]}")));
  return apply_updates(base, request.updates, start_ms + 1);
}

ViewMetadata replace(const ViewMetadata& base, const std::vector<std::string>& updates) {
  return must(try_replace(base, updates)).value();
}

json::Value full_view() {
  return json_of(R"({'x':1,'view-uuid':'0b6f5a52-7c1e-4d0a-9a53-2f1c3e4d5a6b','format-version':1,'location':'s3://b/v',
    'properties':{'a':'b'},'schemas':[{'x':2,'type':'struct','schema-id':0,'fields':[]}],'current-version-id':1,
    'versions':[{'x':3,'version-id':1,'timestamp-ms':5,'schema-id':0,'summary':{'by':'me'},'default-catalog':'c',
      'default-namespace':['a','b'],'representations':[{'x':4,'type':'sql','sql':'select 1','dialect':'spark'},
        {'type':'substrait','plan':{'sql':1}}]}],
    'version-log':[{'x':5,'timestamp-ms':5,'version-id':1}]})");
}

TEST(CreateView, StartsAtVersion1AndSchema0AndKeepsFieldIds) {
  const ViewMetadata view = new_view();
  EXPECT_EQ(view.uuid, some_uuid);
  EXPECT_EQ(view.location, "s3://b/v");
  EXPECT_EQ(view.current_version().id, 1);
  EXPECT_EQ(view.current_schema().id, 0);
  EXPECT_THAT(ids_of(view.current_schema().fields), ElementsAre(0));
  EXPECT_EQ(view.version_log, (std::vector{ViewLogEntry{start_ms, 1}}));
}

TEST(CreateView, NeedsOneQueryPerDialect) {
  EXPECT_EQ(must(create_view(sql("spark") + "," + sql("trino"))).current_version().representations.size(), 2);
  EXPECT_TRUE(testing::fails(create_view(sql("trino") + "," + sql("Trino")), ErrorKind::illegal_argument,
                             "Invalid view version: Cannot add multiple queries for dialect trino"));
  EXPECT_TRUE(refused(create_view(""), "no representation"));
}

TEST(ViewMetadataJson, KeepsEveryFieldKnownOrNot) {
  const ViewMetadata view = must(parse_view_metadata(full_view()));
  EXPECT_EQ(parsed(serialize(view)), full_view());
  json::Value expected = full_view();
  expected.at_pointer("/properties/a") = "c";
  EXPECT_EQ(parsed(serialize(replace(view, {set_property("a", "c")}))), expected);
}

TEST(ViewMetadata, IsRefusedIfItContradictsItself) {
  for (const auto& [pointer, value, message] : {std::array{"/format-version", "2", "Unsupported view format version"},
                                                {"/view-uuid", "'v'", "must be a UUID"},
                                                {"/location", "null", "Missing field \"location\""},
                                                {"/current-version-id", "2", "current version"},
                                                {"/versions/0/schema-id", "2", "current schema"},
                                                {"/versions/0/default-namespace/0", "'\\u0000'", "null character"}}) {
    json::Value view = full_view();
    view.at_pointer(pointer) = json_of(value);
    EXPECT_TRUE(refused(parse_view_metadata(view), message)) << pointer;
  }
}

TEST(ViewCommit, HoldsOnlyForTheViewsOwnUuid) {
  const auto check = [](std::string_view type, std::string_view uuid) -> Result<void> {
    CARBON_ASSIGN(
        const ViewCommit request,
        parse_view_commit(json_of(fmt::format("{{'requirements':[{{'type':'{}','uuid':'{}'}}]}}", type, uuid))));
    return check_requirements(new_view(), request.requirements);
  };
  EXPECT_TRUE(check("assert-view-uuid", some_uuid));
  EXPECT_TRUE(conflicts(check("assert-view-uuid", other_uuid), "Requirement failed: view UUID does not match"));
  EXPECT_TRUE(refused(check("assert-table-uuid", some_uuid), "Unknown view requirement"));
}

TEST(ViewCommit, ChangesLocationAndPropertiesButNotUuidOrFormat) {
  const auto assign = [](const char* uuid) { return update("assign-uuid", "uuid", fmt::format("'{}'", uuid)); };
  const auto upgrade = [](const char* to) { return update("upgrade-format-version", "format-version", to); };
  const ViewMetadata view =
      replace(new_view(), {update("set-location", "location", "'s3://b/w/'"), set_property("a", "1"),
                           set_property("b", "2"), update("remove-properties", "removals", "['a']")});
  EXPECT_EQ(view.location, "s3://b/w");
  EXPECT_EQ(view.properties, (Properties{{"b", "2"}}));
  EXPECT_FALSE(must(try_replace(view, {assign(some_uuid), upgrade("1")})));
  EXPECT_TRUE(refused(try_replace(view, {assign(other_uuid)}), "Cannot reassign uuid"));
  EXPECT_TRUE(refused(try_replace(view, {upgrade("2")}), "Unsupported view format version"));
  EXPECT_TRUE(refused(try_replace(view, {add_snapshot(1, 1)}), "Unknown update action"));
  EXPECT_EQ(action_of(ViewUpdate(AddViewVersion{})), "add-view-version");
}

TEST(ViewVersions, GetANewIdAndMayUseTheLastAddedSchema) {
  const ViewMetadata view =
      replace(new_view(), {add_schema(usual_columns()), add_version(sql("spark"), -1), use_version()});
  EXPECT_EQ(view.current_version().id, 2);
  EXPECT_EQ(view.current_schema().id, 1);
  EXPECT_EQ(view.version_log.back(), (ViewLogEntry{42, 2}));
  EXPECT_TRUE(refused(try_replace(view, {add_version(sql("spark"), -1)}), "last added schema"));
  EXPECT_TRUE(refused(try_replace(view, {add_version(sql("spark"), 5)}), "schema with the id 5"));
  EXPECT_TRUE(refused(try_replace(view, {use_version()}), "last added view version"));
  EXPECT_TRUE(refused(try_replace(view, {use_version(5)}), "view version with the id 5"));
  EXPECT_TRUE(refused(try_replace(view, {add_version(sql("a"), 0, 2147483647), add_version(sql("b"))}), "no id above"));
}

TEST(ViewVersions, AreReusedIfEqualAndThenLoggedAtThePresentTime) {
  const std::vector<std::string> first_again{add_schema({column(0, "a", "variant")}), add_version(sql("spark"), -1),
                                             use_version()};
  EXPECT_FALSE(must(try_replace(new_view(), first_again)));
  const ViewMetadata view =
      replace(replace(new_view(), {add_version(sql("spark", "select 2")), use_version()}), first_again);
  EXPECT_THAT(ids_of(view.versions), ElementsAre(1, 2));
  EXPECT_EQ(view.version_log.back(), (ViewLogEntry{start_ms + 1, 1}));
}

TEST(ViewVersions, LoseADialectOnlyIfAllowed) {
  const std::string trino_only = add_version(sql("trino"));
  EXPECT_EQ(replace(new_view(), {add_version(sql("SPARK")), use_version()}).current_version_id, 2);
  EXPECT_TRUE(refused(try_replace(new_view(), {trino_only, use_version()}), "lose the dialect spark"));
  EXPECT_EQ(replace(new_view(), {trino_only, use_version(), set_property("replace.drop-dialect.allowed", "true")})
                .current_version_id,
            2);
}

TEST(ViewVersions, ExpireExceptTheCurrentAndThoseJustAdded) {
  const std::string limit = "version.history.num-entries";
  ViewMetadata view = new_view();
  for (int i = 2; i <= 12; ++i) view = replace(view, {add_version(sql("spark", std::to_string(i))), use_version()});
  EXPECT_THAT(ids_of(view.versions), ElementsAre(3, 4, 5, 6, 7, 8, 9, 10, 11, 12));
  EXPECT_EQ(view.version_log.size(), 10);
  const ViewMetadata back = replace(view, {use_version(4), set_property(limit, "2")});
  EXPECT_THAT(ids_of(back.versions), ElementsAre(4, 12));
  EXPECT_EQ(back.version_log, (std::vector<ViewLogEntry>{{42, 12}, {start_ms + 1, 4}}));
  EXPECT_THAT(ids_of(replace(back, {add_version(sql("a")), add_version(sql("b"))}).versions), ElementsAre(4, 13, 14));
  EXPECT_TRUE(refused(try_replace(view, {set_property(limit, "0")}), "at least 1"));
}

}  // namespace
}  // namespace carbon::iceberg
