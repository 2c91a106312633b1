
#include "iceberg/fixtures.h"
#include "iceberg/schema_index.h"
#include "iceberg/schema_json.h"
#include "iceberg/transform.h"

namespace carbon::iceberg {
namespace {

Result<TableMetadata> create_v3(const std::vector<std::string>& columns, std::string_view more = "") {
  return create(struct_of(columns, more), ",'properties':{'format-version':'3'}");
}

std::string list_of(int id, std::string_view element) {
  return fmt::format("{{'type':'list','element-id':{},'element':{},'element-required':true}}", id, element);
}

TEST(Types, KeepTheirNames) {
  for (const char* name : {"boolean",
                           "int",
                           "long",
                           "float",
                           "double",
                           "date",
                           "time",
                           "timestamp",
                           "timestamptz",
                           "timestamp_ns",
                           "timestamptz_ns",
                           "string",
                           "uuid",
                           "binary",
                           "unknown",
                           "variant",
                           "fixed[16]",
                           "decimal(38, 0)",
                           "geometry",
                           "geometry(srid:4326)",
                           "geography",
                           "geography(OGC:CRS84)",
                           "geography(srid:4269, karney)"}) {
    EXPECT_EQ(name_of(must(parse_type_name(name))), name);
  }
  EXPECT_EQ(must(parse_type_name("DECIMAL( 9,2 )")), (Type{.kind = TypeKind::decimal, .precision = 9, .scale = 2}));
}

TEST(Types, AreRefusedIfMalformed) {
  for (const char* name : {"decimal(99,0)", "decimal(0,0)", "decimal(9)", "decimal(9,-1)", "decimal(9,39)", "fixed[0]",
                           "fixed[2147483648]", "fixed[]", "geometry()", "geography(a, flat)"}) {
    EXPECT_TRUE(refused(parse_type_name(name), "Invalid type")) << name;
  }
  for (const char* name : {"", "text", "struct", "decimal", "decimal(", "fixed", "fixed[1"}) {
    EXPECT_TRUE(refused(parse_type_name(name), "Unknown type")) << name;
  }
}

TEST(Transforms, KeepTheirNamesAndNeedAPositiveParameter) {
  for (const char* name :
       {"identity", "bucket[2147483647]", "truncate[1]", "year", "month", "day", "hour", "void", "z[3]"}) {
    EXPECT_EQ(name_of(must(parse_transform(name))), name);
  }
  for (const char* name : {"bucket[0]", "bucket[-1]", "bucket[2147483648]", "bucket", "truncate[", "truncate[x]"}) {
    EXPECT_TRUE(refused(parse_transform(name), "Invalid transform")) << name;
  }
}

TEST(Transforms, AcceptOnlyTheirSourceTypes) {
  const auto accepts = [](const char* transform, const char* type) {
    return must(parse_transform(transform)).accepts(must(parse_type_name(type)));
  };
  for (const auto& [transform, good, bad] : {std::array{"identity", "double", "variant"},
                                             {"identity", "uuid", "geometry"},
                                             {"bucket[4]", "uuid", "double"},
                                             {"truncate[4]", "binary", "date"},
                                             {"day", "date", "time"},
                                             {"hour", "timestamp_ns", "date"}}) {
    EXPECT_TRUE(accepts(transform, good)) << transform;
    EXPECT_FALSE(accepts(transform, bad)) << transform;
  }
}

TEST(Defaults, MustFitTheColumnsType) {
  const auto with_default = [](const char* type, const char* value) {
    return create_v3({column(1, "c", type, fmt::format(",'write-default':{}", value))});
  };
  for (const auto& [type, good, bad] : {
           std::array{"boolean", "true", "1"},
           {"int", "2147483647", "2147483648"},
           {"long", "9223372036854775807", "1.5"},
           {"double", "1.5E0", "'1.5'"},
           {"string", "''", "3"},
           {"decimal(9,2)", "'-1.50'", "'1.5'"},
           {"decimal(9,8)", "'1E-8'", "'1E8'"},
           {"date", "'2024-02-29'", "'2023-02-29'"},
           {"time", "'23:59:59.123456'", "'24:00:00'"},
           {"time", "'10:00:00.1'", "'10:00:00.1234567'"},
           {"timestamp", "'2024-01-01T10:00:00'", "'2024-01-01T10:00'"},
           {"timestamptz", "'2024-01-01T10:00:00+00:00'", "'2024-01-01T10:00:00+01:00'"},
           {"timestamp_ns", "'2262-01-01T00:00:00.123456789'", "'2263-01-01T00:00:00'"},
           {"uuid", "'11111111-2222-4333-8444-555555555555'", "'1111'"},
           {"fixed[2]", "'0aFF'", "'0a'"},
           {"binary", "'00'", "'0g'"},
       }) {
    EXPECT_EQ(json_of(*must(with_default(type, good)).current_schema().fields[0].write_default), json_of(good)) << type;
    EXPECT_TRUE(refused(with_default(type, bad), "Invalid write-default of c")) << type;
  }
  EXPECT_TRUE(refused(with_default("variant", "1"), "not a valid default"));
  EXPECT_TRUE(parsed(*must(with_default("float", "3")).current_schema().fields[0].write_default).is_double());
}

TEST(Schemas, NeedDistinctIdsAndFullNames) {
  const std::string nested = column(1, "a", struct_of({column(2, "b", "int")}));
  EXPECT_EQ(must(create_v3({nested, column(3, "b", "int"), column(4, "B", "int")})).last_column_id, 4);
  EXPECT_TRUE(refused(create_v3({nested, column(2, "c", "int")}), "more than one field has the id 2"));
  EXPECT_TRUE(refused(create_v3({nested, column(3, "a", "int")}), "more than one field has the name a"));
  EXPECT_TRUE(refused(create_v3({nested, column(3, "a.b", "int")}), "more than one field has the name a.b"));
}

TEST(Schemas, HaveOnlyIdentifierFieldsThatEveryRowHas) {
  const auto identified_by = [](int id) {
    return create_v3({required_column(1, "a", struct_of({required_column(7, "x", "int")})), column(2, "b", "int"),
                      required_column(3, "c", "double"), column(4, "d", struct_of({required_column(8, "x", "int")})),
                      required_column(5, "e", list_of(9, "'int'"))},
                     fmt::format(",'identifier-field-ids':[{}]", id));
  };
  EXPECT_EQ(must(identified_by(7)).current_schema().identifier_field_ids, std::vector{6});
  for (const int id : {1, 2, 3, 8, 9, 99}) EXPECT_TRUE(refused(identified_by(id), "identifier field")) << id;
}

TEST(Schemas, HaveNewTypesAndInitialDefaultsFromVersion3) {
  for (const std::string& field :
       {column(1, "c", "variant"), column(1, "c", "unknown"), column(1, "c", "geometry"),
        column(1, "c", list_of(2, "'timestamp_ns'")), column(1, "c", "int", ",'initial-default':1")}) {
    EXPECT_EQ(must(create_v3({field})).format_version, 3);
    EXPECT_TRUE(refused(create(struct_of({field})), "is not supported until v3")) << field;
  }
  EXPECT_TRUE(refused(create(struct_of({column(1, "c", "variant")})), "variant is not supported until v3"));
  EXPECT_TRUE(refused(create_v3({required_column(1, "c", "unknown")}), "cannot be required"));
}

TEST(SchemaIndex, FindsColumnsByIdFullNameAndShortName) {
  const Schema schema =
      must(parse_schema(json_of(struct_of({column(1, "stops", list_of(2, struct_of({column(3, "lat", "double")})))}))));
  const SchemaIndex index = must(SchemaIndex::of(schema));
  ASSERT_NE(index.find(3), nullptr);
  EXPECT_EQ(index.find(3)->full_name(), "stops.element.lat");
  EXPECT_EQ(index.find("stops.element.lat"), index.find(3));
  EXPECT_EQ(index.find("stops.lat"), index.find(3));
  EXPECT_EQ(index.find("lat"), nullptr);
  EXPECT_EQ(index.find(4), nullptr);
}

}  // namespace
}  // namespace carbon::iceberg
