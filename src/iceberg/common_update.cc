
#include "iceberg/common_update.h"

#include "base/text.h"
#include "iceberg/syntax.h"

namespace carbon::iceberg {

Result<void> apply_to(std::string& uuid, const AssignUuid& update) {
  if (!is_uuid(update.uuid)) return bad_request("Cannot assign \"{}\", which is not a UUID", update.uuid);
  if (uuid.empty()) uuid = update.uuid;
  if (!equal_ignoring_case(uuid, update.uuid)) return bad_request("Cannot reassign uuid {} to {}", uuid, update.uuid);
  return {};
}

Result<void> apply_to(std::string& location, const SetLocation& update) {
  location = normal_location(update.location);
  if (location.empty()) return bad_request("Cannot set an empty location");
  return {};
}

Result<void> apply_to(Properties& properties, const SetProperties& update) {
  for (const auto& [key, value] : update.updates) properties.insert_or_assign(key, value);
  return {};
}

Result<void> apply_to(Properties& properties, const RemoveProperties& update) {
  for (const std::string& key : update.removals) properties.erase(key);
  return {};
}

}  // namespace carbon::iceberg
