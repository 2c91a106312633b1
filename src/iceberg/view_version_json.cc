
#include "iceberg/view_version_json.h"

#include "base/text.h"
#include "iceberg/json_reader.h"

namespace carbon::iceberg {
namespace {

Result<ViewRepresentation> parse_representation(const json::Value& value) {
  JsonReader in(value, "a view representation");
  ViewRepresentation representation{.type = in.required<std::string>("type")};
  if (equal_ignoring_case(representation.type, "sql")) {
    representation = {
        .type = "sql", .sql = in.required<std::string>("sql"), .dialect = in.required<std::string>("dialect")};
  }
  representation.unknown = in.rest();
  return in.finish(std::move(representation));
}

}  // namespace

Result<ViewVersion> parse_view_version(const json::Value& value) {
  JsonReader in(value, "a view version");
  ViewVersion version{
      .id = in.required<std::int32_t>("version-id"),
      .timestamp_ms = in.required<std::int64_t>("timestamp-ms"),
      .schema_id = in.required<std::int32_t>("schema-id"),
      .summary = in.value_or<Properties>("summary"),
      .representations = in.required_list("representations", parse_representation),
      .default_catalog = in.optional<std::string>("default-catalog"),
      .default_namespace = in.value_or<std::vector<std::string>>("default-namespace"),
      .unknown = in.rest(),
  };
  // Java could not load the view.
  for (const std::string& level : version.default_namespace) {
    if (level.contains('\0')) in.fail(bad_request("The default-namespace of a view cannot hold a null character"));
  }
  return in.finish(std::move(version));
}

void write(JsonWriter& out, const ViewRepresentation& representation) {
  out.begin_object();
  out.field("type", representation.type);
  if (representation.is_sql()) {
    out.field("sql", representation.sql);
    out.field("dialect", representation.dialect);
  }
  out.end_object(representation.unknown);
}

void write(JsonWriter& out, const ViewVersion& version) {
  out.begin_object();
  out.field("version-id", version.id);
  out.field("timestamp-ms", version.timestamp_ms);
  out.field("schema-id", version.schema_id);
  out.field("summary", version.summary);
  out.field("default-catalog", version.default_catalog);
  out.field("default-namespace", version.default_namespace);
  out.field("representations", version.representations);
  out.end_object(version.unknown);
}

std::string content_of(ViewVersion version) {
  version.id = 0;
  version.timestamp_ms = 0;
  return to_json(version);
}

}  // namespace carbon::iceberg
