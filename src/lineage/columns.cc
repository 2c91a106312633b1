#include "lineage/columns.h"

#include <deque>

#include "base/text.h"
#include "lineage/edges.h"
#include "tables/columns.h"

namespace carbon::lineage {
namespace {

#define SELECT_COLUMN_EDGES                                                                                         \
  "SELECT source, source_column, target, target_column, is_copy, known_by, run, time_ms FROM column_lineage WHERE " \
  "tenant_id = $1 AND "

constexpr std::size_t max_column_edges = 5000;

class ColumnWalk {
 public:
  ColumnWalk(const catalog::View& view, const Walk& walk) : view_(view), walk_(walk) {}

  Result<ColumnGraph> from(const std::optional<std::string>& column) && {
    const std::string start = tenancy::table_id_text(walk_.table);
    CARBON_ASSIGN(const Known* known, know(start, 0));
    ColumnEnd end{start, column.value_or("")};
    if (column && known->columns) {
      CARBON_ASSIGN(const auto* found, known->columns->named(*column));
      end.column = std::to_string(found->field->id);
    }
    show(*known);
    for (waiting_.emplace_back(end, 0); !waiting_.empty() && !graph_.truncated; waiting_.pop_front())
      CARBON_TRY(follow(waiting_.front().first, waiting_.front().second));
    return std::move(graph_);
  }

 private:
  struct Known {
    std::optional<Graph::Node> node;
    std::optional<catalog::Columns> columns;
    database::Rows edges;
    bool has_edges = false;

    std::optional<std::string> name_of(const std::string& column) const {
      if (!node || !columns) return node ? std::optional(column) : std::nullopt;
      const auto* found = columns->index.find(static_cast<std::int32_t>(parse_integer(column).value_or(0)));
      return found != nullptr ? std::optional(catalog::Columns::title_of(*found)) : std::nullopt;
    }
    /// Whether an edge of the one column tells of the other: it is the same, or one is inside the other.
    bool overlaps(const std::string& a, const std::string& b) const {
      if (a == b || !columns) return equal_ignoring_case(a, b);
      const std::string first = name_of(a).value_or(a) + '.';
      const std::string second = name_of(b).value_or(b) + '.';
      return first.starts_with(second) || second.starts_with(first);
    }
  };

  Result<Known*> know(const std::string& node, std::int64_t depth) {
    const auto [known, is_new] = known_.try_emplace(node);
    if (!is_new) return &known->second;
    known->second.node = describe_node(view_, node, depth);
    const catalog::TablePtr table =
        End{node}.table().transform([&](ObjectId id) { return view_.state().table(id); }).value_or(nullptr);
    if (table && known->second.node) {
      CARBON_ASSIGN(known->second.columns, catalog::Columns::of(view_.context(), *table));
    }
    return &known->second;
  }

  void show(const Known& known) {
    if (shown_.insert(known.node->id).second) graph_.nodes.push_back(*known.node);
  }

  /// An empty column stands for all.
  Result<void> follow(const ColumnEnd& end, std::int64_t depth) {
    const bool up = walk_.direction == Direction::upstream;
    const std::size_t near = up ? 2 : 0;
    const std::size_t far = 2 - near;
    Known& own = known_.at(end.node);
    if (!std::exchange(own.has_edges, true)) {
      const database::Statement select{
          up ? SELECT_COLUMN_EDGES
              "target = $2 ORDER BY length(target_column), target_column, source, source_column, known_by"
             : SELECT_COLUMN_EDGES
              "source = $2 ORDER BY length(source_column), source_column, target, target_column, known_by",
          {view_.context().tenant().id, end.node}};
      CARBON_ASSIGN(own.edges, view_.context().catalog().database.read(select));
    }
    for (const database::Row& row : own.edges) {
      if (taken_.contains(&row) || (!end.column.empty() && !own.overlaps(end.column, row[near + 1].text()))) continue;
      const ColumnEnd next{row[far].text(), row[far + 1].text()};
      CARBON_ASSIGN(const Known* other, know(next.node, depth + 1));
      const std::optional<std::string> here = own.name_of(row[near + 1].text());
      const std::optional<std::string> there = other->name_of(next.column);
      if (!here || !there) continue;
      graph_.truncated = graph_.edges.size() == max_column_edges;
      if (graph_.truncated) break;
      taken_.insert(&row);
      show(*other);
      graph_.edges.emplace_back(row[0].text(), up ? *there : *here, row[2].text(), up ? *here : *there,
                                row[4].integer() != 0 ? "copy" : "computed", row[5].text(), row[6].text(),
                                row[7].integer());
      if (depth + 1 < walk_.depth && End{next.node}.table() && met_.insert(next).second)
        waiting_.emplace_back(next, depth + 1);
    }
    return {};
  }

  const catalog::View& view_;
  const Walk& walk_;
  ColumnGraph graph_;
  std::map<std::string, Known> known_;
  std::set<std::string> shown_;
  std::set<const database::Row*> taken_;
  std::set<ColumnEnd> met_;
  std::deque<std::pair<ColumnEnd, std::int64_t>> waiting_;
};

}  // namespace

void store_column_flow(catalog::Draft& draft, const ColumnFlow& flow, std::string_view known_by, std::string_view run) {
  if (flow.target == flow.source) return;
  draft.write(
      {"INSERT INTO column_lineage (tenant_id, target, target_column, source, source_column, known_by, is_copy, run, "
       "time_ms)"
       " VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9) ON CONFLICT (tenant_id, target, target_column, source, "
       "source_column, known_by)"
       " DO UPDATE SET is_copy = $7, run = $8, time_ms = $9",
       {draft.tenant(), flow.target.node, flow.target.column, flow.source.node, flow.source.column, known_by,
        flow.is_copy ? 1 : 0, run, draft.now_ms()}});
}

void store_derivation(catalog::Change& change, const catalog::Table& target, const catalog::Columns& columns,
                      const access::Derivation& derivation, std::string_view run) {
  std::map<std::pair<ColumnEnd, ColumnEnd>, bool> are_copies;
  for (const access::Derivation::Column& column : derivation.columns) {
    const auto* written = columns.named(column.name).value_or(nullptr);
    if (written == nullptr) continue;
    for (const access::Origin& origin : column.origins) {
      const ColumnEnd source{origin.table.text(),
                             change.state().foreign(origin.table.id) ? origin.column : std::to_string(origin.field_id)};
      bool& is_copy =
          are_copies.try_emplace({{target.id_text(), std::to_string(written->field->id)}, source}, true).first->second;
      is_copy = is_copy && origin.is_copy;
    }
  }
  for (const auto& [ends, is_copy] : are_copies)
    store_column_flow(change.draft(), {ends.first, ends.second, is_copy}, "sql", run);
}

Result<ColumnGraph> walk_columns(const catalog::Context& context, const Walk& walk,
                                 const std::optional<std::string>& column) {
  CARBON_ASSIGN(const catalog::View view, context.view());
  CARBON_TRY(check_start(view, walk.table));
  return ColumnWalk(view, walk).from(column);
}

}  // namespace carbon::lineage
