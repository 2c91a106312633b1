#pragma once

#include "auth/object_name.h"
#include "mirror/fence.h"

/// What only a person may do to the mirror. All of it needs CONNECTION_MANAGE, and CATALOG_MANAGE_ACCESS where a grant
/// comes back into force or is deleted.
namespace carbon::mirror {

enum class Resolution : std::uint8_t {
  accept,   ///< agrees with the origin, and keeps labels and grants
  discard,  ///< agrees with the origin, and deletes the labels; for what is replaced or gone, the grants too
};
inline constexpr EnumNames<Resolution, 2> resolution_names{{"accept", "discard"}};
constexpr const auto& names_of(Resolution) { return resolution_names; }

/// Gives how many objects it changed. `with_all_below` is only for accepting. With a `version`, it fails with
/// commit_failed unless the object is as it was described then.
Result<std::int64_t> resolve(const catalog::Context& context, const catalog::ObjectName& on, Resolution how,
                             bool with_all_below, const std::optional<std::string>& version);

/// With its mirror, and all grants and labels in it.
Result<void> delete_connection(const catalog::Context& context, const std::string& name);

}  // namespace carbon::mirror
