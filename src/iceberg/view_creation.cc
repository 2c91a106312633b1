#include "iceberg/view_creation.h"

#include <array>

#include "iceberg/json_reader.h"
#include "iceberg/schema_json.h"
#include "iceberg/syntax.h"
#include "iceberg/view_commit.h"
#include "iceberg/view_version_json.h"

namespace carbon::iceberg {

Result<CreateView> parse_create_view(const json::Value& request) {
  JsonReader in(request, "a request to create a view");
  return in.finish(CreateView{
      .name = in.required<std::string>("name"),
      .location = requested_location(in.value_or<std::string>("location")),
      .properties = in.value_or<Properties>("properties"),
      .schema = in.required("schema", parse_schema),
      .version = in.required("view-version", parse_view_version),
  });
}

Result<ViewMetadata> new_view_metadata(const CreateView& request, std::string uuid, std::string location,
                                       std::int64_t now_ms) {
  ViewVersion version = request.version;
  version.id = 1;
  version.timestamp_ms = now_ms;
  version.schema_id = last_added_id;
  const std::array<ViewUpdate, 6> updates{
      AssignUuid{std::move(uuid)}, SetLocation{std::move(location)},   SetProperties{request.properties},
      AddSchema{request.schema},   AddViewVersion{std::move(version)}, SetCurrentViewVersion{last_added_id},
  };
  return create_view_from_updates(updates, now_ms);
}

}  // namespace carbon::iceberg
