
#include "iceberg/view_metadata.h"

#include "iceberg/by_id.h"
#include "iceberg/schema_index.h"
#include "iceberg/syntax.h"

namespace carbon::iceberg {

const ViewVersion& ViewMetadata::current_version() const { return *find_by_id(versions, current_version_id); }
const Schema& ViewMetadata::current_schema() const { return *find_by_id(schemas, current_version().schema_id); }

Result<void> check_view_format_version(int format_version) {
  if (format_version == view_format_version) return {};
  return bad_request("Unsupported view format version: v{} (supported: v{})", format_version, view_format_version);
}

Result<void> validate(const ViewMetadata& view) {
  if (!is_uuid(view.uuid)) return bad_request("The view-uuid must be a UUID, not \"{}\"", view.uuid);
  if (view.location.empty()) return bad_request("A view needs a location");
  CARBON_TRY(distinct_ids(view.schemas, "schema"));
  CARBON_TRY(distinct_ids(view.versions, "view version"));
  for (const Schema& schema : view.schemas) CARBON_TRY(SchemaIndex::of(schema));
  const ViewVersion* current = find_by_id(view.versions, view.current_version_id);
  if (current == nullptr) {
    return bad_request("Cannot find the view's current version, which has the id {}", view.current_version_id);
  }
  if (find_by_id(view.schemas, current->schema_id) == nullptr) {
    return bad_request("Cannot find the view's current schema, which has the id {}", current->schema_id);
  }
  return {};
}

}  // namespace carbon::iceberg
