#pragma once

#include "auth/context.h"

namespace carbon::lineage {

enum class Direction : std::uint8_t { upstream, downstream };
inline constexpr EnumNames<Direction, 2> direction_names{{"upstream", "downstream"}};

struct Walk {
  ObjectId table;
  /// If set, only the edges of this snapshot are followed, and then those of the snapshots at their other ends.
  /// Otherwise it is the latest edge between each two nodes, for each way of knowing it.
  std::optional<std::int64_t> snapshot_id;
  Direction direction = Direction::upstream;
  std::int64_t depth = 0;
};

/// The nodes and edges that the walk meets. A table that the caller cannot see is left out with its edges, and like a
/// dataset outside the catalog it ends the walk.
Result<json::Object> walk_lineage(const catalog::Context& context, const Walk& walk);

}  // namespace carbon::lineage
