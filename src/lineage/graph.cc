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

/// Nothing if it is hidden, or gone.
std::optional<json::Object> describe(const catalog::View& view, const End& end, std::int64_t depth) {
  json::Object node{{"id", end.node}, {"depth", depth}, {"dropped", false}};
  if (!end.table()) {
    const std::vector<std::string> names = json::strings_in(json::parse_stored(end.node).value());
    node.insert(
        {{"kind", "outside"}, {"namespace", json::Array({json::Value(names.front())})}, {"name", names.back()}});
    return node;
  }
  if (const catalog::ForeignPtr foreign = view.state().foreign(*end.table())) {
    if (!view.decide(foreign->target()).visible) return std::nullopt;
    node.insert({{"kind", catalog::foreign_kinds[foreign->kind]},
                 {"namespace", json::to_array(view.state().coordinate_of(foreign->parent))},
                 {"name", foreign->name}});
    return node;
  }
  const catalog::TablePtr table = view.state().table(*end.table());
  if (!table || (table->stage != catalog::Stage::live && table->stage != catalog::Stage::trashed) ||
      !view.decide(table->target()).visible) {
    return std::nullopt;
  }
  const catalog::TableName name = view.name_of(*table);
  node.insert(
      {{"kind", catalog::kind_names[table->kind]}, {"namespace", json::to_array(name.space)}, {"name", name.leaf}});
  node["dropped"] = table->stage != catalog::Stage::live;
  return node;
}

json::Object edge_in(const database::Row& row) {
  return {{"source", row[0].text()},
          {"source_snapshot_id", json::exact(row[1].optional_integer())},
          {"target", row[2].text()},
          {"target_snapshot_id", json::exact(row[3].optional_integer())},
          {"known_by", row[4].text()},
          {"run_id", row[5].text()},
          {"job", json::nullable(row[6].optional_text())},
          {"principal", row[7].text()},
          {"time", iso_time(row[8].integer())}};
}

}  // namespace

Result<json::Object> walk_lineage(const catalog::Context& context, const Walk& walk) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  const std::string start = tenancy::table_id_text(walk.table);
  if (view.state().foreign(walk.table)) {
    CARBON_TRY(find_object(view, {.table = start}, std::nullopt));
  } else {
    CARBON_TRY(describe_table(context, walk.table));
  }
  json::Array nodes;
  json::Array edges;
  std::set<std::string> shown;
  std::set<std::pair<std::string, std::optional<std::int64_t>>> met;
  std::deque<std::pair<End, std::int64_t>> waiting;
  const auto meet = [&](End end, std::int64_t depth) {
    const std::optional<json::Object> node = describe(view, end, depth);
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
  return json::Object{{"nodes", nodes}, {"edges", edges}, {"truncated", edges.size() == max_edges}};
}

}  // namespace carbon::lineage
