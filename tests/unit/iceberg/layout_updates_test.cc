
#include "iceberg/fixtures.h"

namespace carbon::iceberg {
namespace {

using ::testing::ElementsAre;

std::string use_schema(int id = -1) { return update("set-current-schema", "schema-id", std::to_string(id)); }
std::string use_spec(int id = -1) { return update("set-default-spec", "spec-id", std::to_string(id)); }
std::string use_order(int id = -1) { return update("set-default-sort-order", "sort-order-id", std::to_string(id)); }
std::string only_id() { return add_schema({required_column(1, "id", "long")}); }

TEST(AddSchema, GetsTheNextIdAndNeverLowersTheLastColumnId) {
  const TableMetadata wider = commit(new_table(), {add_schema({column(9, "z", "int")})});
  EXPECT_THAT(ids_of(wider.schemas), ElementsAre(0, 1));
  EXPECT_EQ(wider.current_schema_id, 0);
  EXPECT_EQ(wider.last_column_id, 9);
  const TableMetadata narrower = commit(wider, {only_id(), use_schema()});
  EXPECT_EQ(narrower.current_schema_id, 2);
  EXPECT_EQ(narrower.last_column_id, 9);
}

TEST(AddSchema, RefusesReservedAndExhaustedIds) {
  TableMetadata table = new_table();
  EXPECT_EQ(commit(table, {add_schema({column(max_field_id, "z", "int")})}).last_column_id, max_field_id);
  EXPECT_TRUE(refused(try_commit(table, {add_schema({column(2147483647, "z", "int")})}), "the id of z"));
  EXPECT_TRUE(refused(try_commit(table, {add_schema({column(-1, "z", "int")})}), "the id of z"));
  table.current_schema_id = table.schemas[0].id = 2147483647;
  EXPECT_TRUE(refused(try_commit(table, {only_id()}), "there is no id above"));
}

TEST(LastAdded, MeansTheReusedEntryToo) {
  const TableMetadata table =
      commit(new_table(), {add_spec(partition(1, "identity", "id")), use_spec(), add_order(sort_by(1, "identity")),
                           use_order(), only_id(), use_schema()});
  const TableMetadata back =
      commit(table, {add_schema(usual_columns()), use_schema(), add_spec(""), use_spec(), add_order(""), use_order()});
  EXPECT_EQ(std::tie(table.current_schema_id, table.default_spec_id, table.default_sort_order_id), std::tuple(1, 1, 1));
  EXPECT_EQ(std::tie(back.current_schema_id, back.default_spec_id, back.default_sort_order_id), std::tuple(0, 0, 0));
  EXPECT_TRUE(
      changes_nothing(table, {only_id(), add_spec(partition(1, "identity", "id")), add_order(sort_by(1, "identity"))}));
}

TEST(Selecting, NeedsAnEntryThatExists) {
  const TableMetadata table = new_table();
  for (const auto use : {use_schema, use_spec, use_order}) {
    EXPECT_TRUE(changes_nothing(table, {use(0)}));
    EXPECT_TRUE(refused(try_commit(table, {use(-1)}), "this commit has added none"));
    EXPECT_TRUE(refused(try_commit(table, {use(5)}), "with the id 5"));
  }
}

TEST(Removing, SparesTheCurrentSchemaAndTheDefaultSpec) {
  const TableMetadata table = commit(new_table(), {only_id(), add_spec(partition(1, "identity", "id"))});
  EXPECT_THAT(ids_of(commit(table, {update("remove-schemas", "schema-ids", "[1,8]")}).schemas), ElementsAre(0));
  EXPECT_THAT(ids_of(commit(table, {update("remove-partition-specs", "spec-ids", "[1,8]")}).specs), ElementsAre(0));
  EXPECT_TRUE(refused(try_commit(table, {update("remove-schemas", "schema-ids", "[0]")}), "the current schema"));
  EXPECT_TRUE(
      refused(try_commit(table, {update("remove-partition-specs", "spec-ids", "[0]")}), "the default partition spec"));
}

TEST(Removing, FreesAnEntryToBeAddedAgain) {
  const TableMetadata table =
      commit(new_table(), {only_id(), update("remove-schemas", "schema-ids", "[1]"), only_id(), use_schema()});
  EXPECT_THAT(ids_of(table.schemas), ElementsAre(0, 1));
  EXPECT_EQ(table.current_schema().fields.size(), 1);
}

TEST(SpecsAndOrders, BindToTheSchemaThatIsCurrentAtThatPoint) {
  const std::string schema = add_schema({column(9, "z", "int")});
  for (const std::string& add : {add_spec(partition(9, "identity", "z")), add_order(sort_by(9, "identity"))}) {
    const TableMetadata table = commit(new_table(), {schema, use_schema(), add});
    EXPECT_EQ(table.specs.size() + table.sort_orders.size(), 3);
    EXPECT_TRUE(refused(try_commit(new_table(), {schema, add, use_schema()}), "Cannot find source column 9"));
  }
}

TEST(SpecsAndOrders, MayNameADroppedColumnUnlessTheyAreTheDefault) {
  const TableMetadata table =
      commit(new_table(), {add_spec(partition(3, "day", "d")), add_order(sort_by(2, "identity"))});
  const TableMetadata dropped = commit(table, {only_id(), use_schema()});
  EXPECT_EQ(dropped.current_schema_id, 1);
  EXPECT_TRUE(refused(try_commit(dropped, {use_spec(1)}), "Cannot find source column 3"));
  EXPECT_TRUE(refused(try_commit(dropped, {use_order(1)}), "Cannot find source column 2"));
}

TEST(OldSpecs, MustStayReadableUnderANewSchema) {
  const TableMetadata table = commit(new_table(), {add_spec(partition(1, "bucket[4]", "shard"))});
  const auto evolve = [&](const std::vector<std::string>& columns) {
    return try_commit(table, {add_schema(columns), use_schema()});
  };
  EXPECT_EQ(must(evolve({column(1, "id", "string")}))->current_schema_id, 1);
  EXPECT_TRUE(refused(evolve({column(1, "id", "double")}), "Cannot partition by bucket[4] of id"));
  EXPECT_TRUE(refused(evolve({column(1, "id", "long"), column(4, "shard", "int")}), "not its source"));
}

TEST(AddSpec, RefusesFieldsThatCannotPartition) {
  const std::string list = "{'type':'list','element-id':5,'element':'int','element-required':true}";
  const TableMetadata table = must(create(struct_of({column(1, "a", "int"), column(2, "b", list)})));
  const auto add = [&](const std::string& fields) { return try_commit(table, {add_spec(fields)}); };
  const std::string good = partition(1, "identity", "p", ",'field-id':1000");
  EXPECT_EQ(must(add(good + "," + partition(8, "void", "gone")))->last_partition_id, 1001);
  EXPECT_TRUE(refused(add(partition(1, "day", "p")), "Cannot partition by day of a"));
  EXPECT_TRUE(refused(add(partition(2, "identity", "p")), "has the type list"));
  EXPECT_TRUE(refused(add(partition(3, "identity", "p")), "inside a list"));
  EXPECT_TRUE(refused(add(partition(1, "bukket[4]", "p")), "Unknown transform"));
  EXPECT_TRUE(refused(add(partition(1, "identity", "")), "needs a name"));
  EXPECT_TRUE(refused(add(partition(1, "identity", "b")), "not its source"));
  EXPECT_TRUE(refused(add(good + "," + partition(1, "bucket[2]", "p")), "has the name p"));
  EXPECT_TRUE(refused(add(good + "," + partition(1, "bucket[2]", "q", ",'field-id':1000")), "has the id 1000"));
  EXPECT_TRUE(refused(add(partition(1, "void", "p", ",'field-id':2147483647") + "," + partition(1, "bucket[2]", "q")),
                      "no id left"));
}

TEST(AddSpec, GivesAFieldWithoutAnIdItsEarlierOneOrAFreshOne) {
  const TableMetadata table =
      commit(new_table(), {add_spec(partition(3, "day", "d", ",'field-id':1004")),
                           add_spec(partition(1, "identity", "id") + "," + partition(3, "day", "d"))});
  EXPECT_THAT(ids_of(table.specs[2].fields), ElementsAre(1005, 1004));
  EXPECT_EQ(commit(table, {add_spec(partition(2, "identity", "name", ",'field-id':1000"))}).last_partition_id, 1005);
}

TEST(AddSpec, NeedsSequentialIdsInVersion1) {
  EXPECT_EQ(commit(new_table(1), {add_spec(partition(3, "day", "d", ",'field-id':1000"))}).last_partition_id, 1000);
  EXPECT_TRUE(
      refused(try_commit(new_table(1), {add_spec(partition(3, "day", "d", ",'field-id':1001"))}), "sequential"));
}

TEST(AddSortOrder, RefusesFieldsThatCannotSort) {
  const auto add = [](const std::string& fields) { return try_commit(new_table(), {add_order(fields)}); };
  EXPECT_EQ(must(add(sort_by(3, "hour")))->sort_orders[1].fields,
            (std::vector{SortField{.source_id = 3, .transform = {TransformKind::hour}, .descending = true}}));
  EXPECT_TRUE(refused(add(sort_by(2, "hour")), "Cannot sort by hour of name"));
  EXPECT_TRUE(refused(add(sort_by(2, "zorder")), "Unknown transform"));
  EXPECT_TRUE(
      refused(add("{'source-id':1,'transform':'identity','direction':'up','null-order':'nulls-last'}"), "asc or desc"));
}

}  // namespace
}  // namespace carbon::iceberg
