#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/common_update.h"
#include "iceberg/view_metadata.h"

namespace carbon::iceberg {

/// An equal version is reused. Otherwise the version keeps its id if that is above all others, and else gets the next.
/// Its `schema_id` may be -1, for the schema last added by the same commit.
struct AddViewVersion {
  static constexpr std::string_view action = "add-view-version";
  ViewVersion version;
};

/// The id may be -1, for the version last added by the same commit.
struct SetCurrentViewVersion {
  static constexpr std::string_view action = "set-current-view-version";
  std::int32_t version_id = 0;
};

using ViewUpdate = std::variant<AssignUuid, UpgradeFormatVersion, AddSchema, SetLocation, SetProperties,
                                RemoveProperties, AddViewVersion, SetCurrentViewVersion>;

/// The update's name in the protocol.
std::string_view action_of(const ViewUpdate& update);

struct AssertViewUuid {
  std::string uuid;
};

using ViewRequirement = std::variant<AssertViewUuid>;

struct ViewCommit {
  std::vector<ViewRequirement> requirements;
  std::vector<ViewUpdate> updates;
};

/// Reads a CommitViewRequest, but not its `identifier`. Fails with bad_request.
Result<ViewCommit> parse_view_commit(const json::Value& request);

/// Fails with commit_failed for the first requirement that does not hold.
Result<void> check_requirements(const ViewMetadata& current, std::span<const ViewRequirement> requirements);

/// The metadata that follows `base`, or nothing if the updates leave it as it is. Versions beyond the property
/// `version.history.num-entries` expire. Fails with bad_request, also if the current version loses an SQL dialect and
/// `replace.drop-dialect.allowed` is not true.
Result<std::optional<ViewMetadata>> apply_updates(const ViewMetadata& base, std::span<const ViewUpdate> updates,
                                                  std::int64_t now_ms);

/// The first metadata of a view, built from nothing.
Result<ViewMetadata> create_view_from_updates(std::span<const ViewUpdate> updates, std::int64_t now_ms);

}  // namespace carbon::iceberg
