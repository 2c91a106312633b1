#pragma once

#include "auth/context.h"
#include "state/names.h"

namespace carbon::lineage {

enum class Direction : std::uint8_t { upstream, downstream };
inline constexpr EnumNames<Direction, 2> direction_names{{"upstream", "downstream"}};
constexpr const auto& names_of(Direction) { return direction_names; }

struct Walk {
  ObjectId table;
  /// If set, only the edges of this snapshot are followed, and then those of the snapshots at their other ends.
  /// Otherwise it is the latest edge between each two nodes, for each way of knowing it.
  std::optional<std::int64_t> snapshot_id;
  Direction direction = Direction::upstream;
  std::int64_t depth = 0;
};

struct Graph {
  struct Node {
    std::string id;
    json::OneOf<"table view outside foreign_table document"> kind;
    catalog::TableName name;
    std::int64_t depth = 0;
    bool dropped = false;

    static json::About about() { return {.flat = "name"}; }
  };

  struct Edge {
    std::string source;
    json::Nullable<json::BigId> source_snapshot_id;
    std::string target;
    json::Nullable<json::BigId> target_snapshot_id;
    json::OneOf<"sql openlineage document"> known_by;
    std::string run_id;
    json::Nullable<std::string> job;
    std::string principal;
    json::Time time;

    static json::About about() { return {.notes = {{"run_id", "The statement's, or the OpenLineage run's"}}}; }
  };

  std::vector<Node> nodes;
  std::vector<Edge> edges;
  bool truncated = false;
};

/// Nothing if it is hidden, or gone.
std::optional<Graph::Node> describe_node(const catalog::View& view, const std::string& node, std::int64_t depth);
/// Fails unless the caller sees the table, view or foreign table.
Result<void> check_start(const catalog::View& view, ObjectId table);

/// The nodes and edges that the walk meets. A table that the caller cannot see is left out with its edges, and like a
/// dataset outside the catalog it ends the walk.
Result<Graph> walk_lineage(const catalog::Context& context, const Walk& walk);

struct NamedEdge {
  Graph::Node source;
  Graph::Node target;
  Graph::Edge edge;
};
/// The edges that a walk by the caller could meet, among the next of the tenant's. A page can be empty and yet not the
/// last; `after` moves on, and is empty at the start and at the end.
Result<std::vector<NamedEdge>> list_edges(const catalog::Context& context, database::Row& after);

}  // namespace carbon::lineage
