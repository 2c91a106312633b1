#pragma once

#include "access/derivation.h"
#include "lineage/graph.h"
#include "tables/columns.h"

namespace carbon::lineage {

/// The lineage of columns. It adds up over all writes, and keeps the last that made each edge.

/// `node` is as in End. A column of an Iceberg table is its field id, so that it follows a rename; any other is its
/// name.
struct ColumnEnd {
  std::string node;
  std::string column;

  auto operator<=>(const ColumnEnd&) const = default;
};

struct ColumnFlow {
  ColumnEnd target;
  ColumnEnd source;
  bool is_copy = false;

  auto operator<=>(const ColumnFlow&) const = default;
};

void store_column_flow(catalog::Draft& draft, const ColumnFlow& flow, std::string_view known_by, std::string_view run);
/// An edge for each origin of each column that a statement has written.
void store_derivation(catalog::Change& change, const catalog::Table& target, const catalog::Columns& columns,
                      const access::Derivation& derivation, std::string_view run);

struct ColumnGraph {
  struct Edge {
    std::string source;
    std::string source_column;
    std::string target;
    std::string target_column;
    json::OneOf<"copy computed"> kind;
    json::OneOf<"sql openlineage"> known_by;
    std::string run_id;
    json::Time time;

    static json::About about() {
      return {.name = "ColumnEdge", .notes = {{"run_id", "Of the last statement or run that did so"}}};
    }
  };

  std::vector<Graph::Node> nodes;
  std::vector<Edge> edges;
  bool truncated = false;
};

/// As walk_lineage(), from one column of the table or from all, and from column to column. A column that has been
/// dropped is left out. The walk's snapshot does not count.
Result<ColumnGraph> walk_columns(const catalog::Context& context, const Walk& walk,
                                 const std::optional<std::string>& column);

}  // namespace carbon::lineage
