#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/schema.h"

namespace carbon::iceberg {

/// In an update, the id that stands for the item last added by the same commit.
inline constexpr std::int32_t last_added_id = -1;

// The updates that tables and views share.

/// Sets the UUID of something that has none yet. Any other than the present one is refused.
struct AssignUuid {
  static constexpr std::string_view action = "assign-uuid";
  std::string uuid;
};

struct UpgradeFormatVersion {
  static constexpr std::string_view action = "upgrade-format-version";
  int format_version = 0;
};

/// The schema's own id is ignored: it gets that of an equal schema, or a new one.
struct AddSchema {
  static constexpr std::string_view action = "add-schema";
  Schema schema;
};

struct SetLocation {
  static constexpr std::string_view action = "set-location";
  std::string location;
};

struct SetProperties {
  static constexpr std::string_view action = "set-properties";
  Properties updates;
};

struct RemoveProperties {
  static constexpr std::string_view action = "remove-properties";
  std::vector<std::string> removals;
};

// Each of these applies an update to the one member of the metadata that it concerns.
Result<void> apply_to(std::string& uuid, const AssignUuid& update);
Result<void> apply_to(std::string& location, const SetLocation& update);
Result<void> apply_to(Properties& properties, const SetProperties& update);
Result<void> apply_to(Properties& properties, const RemoveProperties& update);

}  // namespace carbon::iceberg
