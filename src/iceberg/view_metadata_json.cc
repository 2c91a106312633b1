
#include "iceberg/view_metadata_json.h"

#include "iceberg/json_reader.h"
#include "iceberg/json_writer.h"
#include "iceberg/schema_json.h"
#include "iceberg/syntax.h"
#include "iceberg/view_version_json.h"

namespace carbon::iceberg {
namespace {

Result<ViewLogEntry> parse_log_entry(const json::Value& value) {
  JsonReader in(value, "a version-log entry");
  return in.finish(ViewLogEntry{
      .timestamp_ms = in.required<std::int64_t>("timestamp-ms"),
      .version_id = in.required<std::int32_t>("version-id"),
      .unknown = in.rest(),
  });
}

}  // namespace

Result<ViewMetadata> parse_view_metadata(const json::Value& value) {
  JsonReader in(value, "view metadata");
  CARBON_ASSIGN(const int format_version, in.finish(in.required<std::int32_t>("format-version")));
  CARBON_TRY(check_view_format_version(format_version));
  ViewMetadata view{
      .uuid = in.required<std::string>("view-uuid"),
      .location = normal_location(in.required<std::string>("location")),
      .current_version_id = in.required<std::int32_t>("current-version-id"),
      .properties = in.value_or<Properties>("properties"),
      .schemas = in.required_list("schemas", parse_schema),
      .versions = in.required_list("versions", parse_view_version),
      .version_log = in.required_list("version-log", parse_log_entry),
      .unknown = in.rest(),
  };
  CARBON_TRY(in.status());
  CARBON_TRY(validate(view));
  return view;
}

std::string serialize(const ViewMetadata& view) {
  JsonWriter out;
  out.begin_object();
  out.field("view-uuid", view.uuid);
  out.field("format-version", view_format_version);
  out.field("location", view.location);
  out.field("properties", view.properties);
  out.field("schemas", view.schemas);
  out.field("current-version-id", view.current_version_id);
  out.field("versions", view.versions);
  out.log("version-log", view.version_log, "version-id", &ViewLogEntry::version_id);
  out.end_object(view.unknown);
  return std::move(out).take();
}

}  // namespace carbon::iceberg
