#include "lineage/graph.h"

#include <deque>

#include "auth/object_name.h"
#include "lineage/edges.h"
#include "tables/inspect.h"

#define SELECT_EDGES                                                                                                   \
  "SELECT source, source_snapshot_id, target, target_snapshot_id, known_by, run, job, principal, time_ms FROM lineage" \
  " WHERE tenant_id = $1 AND "

namespace carbon::lineage {
namespace {

constexpr std::size_t max_edges = 5000;

database::Statement select_edges(TenantId tenant, const End& end, Direction direction) {
  const bool up = direction == Direction::upstream;
  if (!end.snapshot_id) {
    return {up ? SELECT_EDGES "target = $2 AND is_latest = 1 ORDER BY time_ms + 0, source"
               : SELECT_EDGES "source = $2 AND is_latest = 1 ORDER BY time_ms + 0, target",
            {tenant, end.node}};
  }
  return {up ? SELECT_EDGES "target = $2 AND target_snapshot_id = $3 ORDER BY time_ms + 0, source"
             : SELECT_EDGES "source = $2 AND source_snapshot_id = $3 ORDER BY time_ms + 0, target",
          {tenant, end.node, end.snapshot_id}};
}

Graph::Edge edge_in(const database::Row& row) {
  return {row[0].text(), row[1].optional_integer(), row[2].text(), row[3].optional_integer(), row[4].text(),
          row[5].text(), row[6].optional_text(),    row[7].text(), row[8].integer()};
}

}  // namespace

std::optional<Graph::Node> describe_node(const catalog::View& view, const std::string& node, std::int64_t depth) {
  const End end{node};
  if (!end.table()) {
    const std::vector<std::string> names = json::strings_in(json::parse_stored(end.node).value());
    return Graph::Node{end.node, "outside", {{names.front()}, names.back()}, depth};
  }
  if (const catalog::ForeignPtr foreign = view.state().foreign(*end.table())) {
    if (!view.decide(foreign->target()).visible) return std::nullopt;
    return Graph::Node{end.node,
                       catalog::foreign_kinds[foreign->kind],
                       {view.state().coordinate_of(foreign->parent), foreign->name},
                       depth};
  }
  const catalog::TablePtr table = view.state().table(*end.table());
  if (!table || (table->stage != catalog::Stage::live && table->stage != catalog::Stage::trashed) ||
      !view.decide(table->target()).visible) {
    return std::nullopt;
  }
  return Graph::Node{end.node, catalog::kind_names[table->kind], view.name_of(*table), depth,
                     table->stage != catalog::Stage::live};
}

Result<void> check_start(const catalog::View& view, ObjectId table) {
  const auto passed = [](const auto&) {};
  return view.state().foreign(table)
             ? find_object(view, {.table = tenancy::table_id_text(table)}, std::nullopt).transform(passed)
             : describe_table(view.context(), table).transform(passed);
}

Result<Graph> walk_lineage(const catalog::Context& context, const Walk& walk) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  const std::string start = tenancy::table_id_text(walk.table);
  CARBON_TRY(check_start(view, walk.table));
  std::vector<Graph::Node> nodes;
  std::vector<Graph::Edge> edges;
  std::set<std::string> shown;
  std::set<std::pair<std::string, std::optional<std::int64_t>>> met;
  std::deque<std::pair<End, std::int64_t>> waiting;
  const auto meet = [&](End end, std::int64_t depth) {
    const std::optional<Graph::Node> node = describe_node(view, end.node, depth);
    if (!node) return false;
    if (shown.insert(end.node).second) nodes.push_back(*node);
    if (!walk.snapshot_id) end.snapshot_id.reset();
    const bool goes_on =
        depth < walk.depth && end.table() && end.snapshot_id.has_value() == walk.snapshot_id.has_value();
    if (goes_on && met.emplace(end.node, end.snapshot_id).second) waiting.emplace_back(std::move(end), depth);
    return true;
  };

  meet({start, walk.snapshot_id}, 0);
  const std::size_t far = walk.direction == Direction::upstream ? 0 : 2;
  for (; !waiting.empty() && edges.size() < max_edges; waiting.pop_front()) {
    const auto& [end, depth] = waiting.front();
    CARBON_ASSIGN(const auto rows,
                  context.catalog().database.read(select_edges(context.tenant().id, end, walk.direction)));
    for (const database::Row& row : rows) {
      if (edges.size() < max_edges && meet({row[far].text(), row[far + 1].optional_integer()}, depth + 1)) {
        edges.push_back(edge_in(row));
      }
    }
  }
  return Graph{nodes, edges, edges.size() == max_edges};
}

Result<std::vector<NamedEdge>> list_edges(const catalog::Context& context, database::Row& after) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  database::Statement select{
      SELECT_EDGES
      "(target, source, known_by, run) > ($2, $3, $4, $5) ORDER BY target, source, known_by, run LIMIT 1000",
      {context.tenant().id}};
  select.parameters.append_range(after.empty() ? database::Row(4, std::string()) : after);
  CARBON_ASSIGN(const database::Rows rows, context.catalog().database.read(select));
  after =
      rows.empty() ? database::Row() : database::Row{rows.back()[2], rows.back()[0], rows.back()[4], rows.back()[5]};
  std::vector<NamedEdge> edges;
  for (const database::Row& row : rows) {
    const auto source = describe_node(view, row[0].text(), 0);
    const auto target = describe_node(view, row[2].text(), 0);
    if (source && target && (source->kind != "outside" || target->kind != "outside"))
      edges.emplace_back(*source, *target, edge_in(row));
  }
  return edges;
}

}  // namespace carbon::lineage
