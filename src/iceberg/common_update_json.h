#pragma once

#include <string_view>

#include "iceberg/common_update.h"
#include "iceberg/json_reader.h"
#include "iceberg/schema_json.h"
#include "iceberg/syntax.h"

namespace carbon::iceberg {

/// Reads one of the updates that tables and views share, into the variant `Update`. Any other action fails the reader.
template <class Update>
Update read_common_update(JsonReader& in, std::string_view action) {
  if (action == AssignUuid::action) return AssignUuid{in.required<std::string>("uuid")};
  if (action == UpgradeFormatVersion::action) return UpgradeFormatVersion{in.required<std::int32_t>("format-version")};
  if (action == AddSchema::action) return AddSchema{in.required("schema", parse_schema)};
  if (action == SetLocation::action) return SetLocation{normal_location(in.required<std::string>("location"))};
  if (action == SetProperties::action) return SetProperties{in.required<Properties>("updates")};
  if (action == RemoveProperties::action) return RemoveProperties{in.required<std::vector<std::string>>("removals")};
  in.fail(bad_request("Unknown update action \"{}\"", action));
  return {};
}

}  // namespace carbon::iceberg
