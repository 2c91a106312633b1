#include "engine/duckdb/refresh/analysis.h"

#include <duckdb/catalog/catalog_entry/scalar_function_catalog_entry.hpp>
#include <duckdb/common/type_visitor.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/logical_operator_deep_copy.hpp>
#include <duckdb/planner/operator/logical_aggregate.hpp>
#include <duckdb/planner/operator/logical_cte.hpp>
#include <duckdb/planner/operator/logical_cteref.hpp>
#include <duckdb/planner/operator/logical_distinct.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_join.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>
#include <duckdb/planner/tableref/bound_at_clause.hpp>

#include "base/text.h"
#include "engine/duckdb/foreign_scan.h"
#include "engine/duckdb/metadata_tables.h"
#include "engine/duckdb/parser.h"
#include "engine/duckdb/scan/scan.h"
#include "engine/duckdb/types.h"

namespace carbon::engine::duck {
namespace {

using duckdb::LogicalOperator;

using Step = duckdb::LogicalOperatorType;

void for_each_node(LogicalOperator& node, const std::function<void(LogicalOperator&)>& visit) {
  visit(node);
  for (const auto& child : node.children) for_each_node(*child, visit);
}

constexpr std::string_view varies_because = "Its query has a function whose value varies, such as now() or random()";

/// DuckDB takes `age` and the local time for constant.
bool varies(duckdb::CatalogEntry& entry) {
  if (entry.type != duckdb::CatalogType::SCALAR_FUNCTION_ENTRY) return false;
  const std::string& name = entry.name.GetIdentifierName();
  const auto& overloads = entry.Cast<duckdb::ScalarFunctionCatalogEntry>().functions.functions;
  return name == "age" || name.starts_with("current_local") || std::ranges::all_of(overloads, [](const auto& each) {
           return each->GetStability() != duckdb::FunctionStability::CONSISTENT;
         });
}

bool reads_hidden_column(const duckdb::LogicalGet& get) {
  const Source* source = source_scanned_by(get);
  return source != nullptr && std::ranges::any_of(get.GetColumnIds(), [&](const duckdb::ColumnIndex& column) {
           return column.GetPrimaryIndex() >= source->fields.size() && !column.IsEmptyColumn();
         });
}

std::string why_timed(LogicalOperator& node) {
  bool has_such = node.type == Step::LOGICAL_SAMPLE;
  duckdb::LogicalOperatorVisitor::EnumerateExpressions(node, [&](duckdb::unique_ptr<duckdb::Expression>* each) {
    has_such = has_such || (*each)->IsVolatile() || !(*each)->IsConsistent();
  });
  if (has_such) return std::string(varies_because);
  const auto* get = dynamic_cast<const duckdb::LogicalGet*>(&node);
  if (get == nullptr) return "";
  if (foreign_table_scanned_by(*get) != nullptr) return "Its query reads a foreign table or information_schema";
  if (get->function.GetName() == duckdb::Identifier(metadata_function)) return "Its query reads a metadata table";
  if (reads_hidden_column(*get)) return "Its query reads a hidden column, such as _file, which a compaction changes";
  const Source* source = source_scanned_by(*get);
  if (source != nullptr && (get->at_clause || source->table.ref != iceberg::main_branch))
    return "Its query reads a branch, a tag or an earlier version";
  return "";
}

/// Empty if the operator is linear. Otherwise it ends the sentence "Its query has".
std::string_view obstacle_in(const LogicalOperator& node) {
  constexpr std::string_view subquery = "a subquery in an expression, or a lateral join";
  switch (node.type) {
    case Step::LOGICAL_PROJECTION:
    case Step::LOGICAL_FILTER:
    case Step::LOGICAL_ORDER_BY:
    case Step::LOGICAL_CROSS_PRODUCT:
    case Step::LOGICAL_MATERIALIZED_CTE:
    case Step::LOGICAL_CTE_REF:
    case Step::LOGICAL_EXPRESSION_GET:
    case Step::LOGICAL_DUMMY_SCAN:
    case Step::LOGICAL_EMPTY_RESULT: return "";
    case Step::LOGICAL_GET: return node.children.empty() ? "" : "a table function of a column";
    case Step::LOGICAL_COMPARISON_JOIN:
    case Step::LOGICAL_ANY_JOIN: {
      const duckdb::JoinType type = node.Cast<duckdb::LogicalJoin>().join_type;
      if (type == duckdb::JoinType::MARK || type == duckdb::JoinType::SINGLE) return subquery;
      return type == duckdb::JoinType::INNER ? "" : "a join other than an inner one";
    }
    case Step::LOGICAL_UNION: return node.Cast<duckdb::LogicalSetOperation>().setop_all ? "" : "a UNION without ALL";
    case Step::LOGICAL_EXCEPT:
    case Step::LOGICAL_INTERSECT: return "an EXCEPT or an INTERSECT";
    case Step::LOGICAL_AGGREGATE_AND_GROUP_BY:
    case Step::LOGICAL_DISTINCT: return "an aggregate or a DISTINCT in a subquery, or below a join or a union";
    case Step::LOGICAL_DEPENDENT_JOIN:
    case Step::LOGICAL_DELIM_JOIN: return subquery;
    case Step::LOGICAL_WINDOW: return "a window function";
    case Step::LOGICAL_LIMIT: return "a LIMIT";
    case Step::LOGICAL_UNNEST: return "an UNNEST";
    case Step::LOGICAL_RECURSIVE_CTE: return "a recursive WITH";
    default: return "a step other than a filter, a projection, UNION ALL, an inner join or an aggregate";
  }
}

/// As it will be once its CTEs are inlined; a count past the limit stays just past it.
std::size_t count_scans(const LogicalOperator& node, std::map<duckdb::TableIndex, std::size_t>& of_ctes) {
  if (const auto* use = dynamic_cast<const duckdb::LogicalCTERef*>(&node)) return of_ctes[use->cte_index];
  if (const auto* cte = dynamic_cast<const duckdb::LogicalCTE*>(&node)) {
    of_ctes[cte->table_index] = count_scans(*node.children[0], of_ctes);
    return count_scans(*node.children[1], of_ctes);
  }
  std::size_t count = node.children.empty() ? 1 : 0;
  for (const auto& child : node.children) count += count_scans(*child, of_ctes);
  return std::min(count, sql::max_incremental_scans + 1);
}

/// Rows are matched by their values, and these can be equal without being the same.
bool compares_loosely(const duckdb::LogicalType& type) {
  return duckdb::TypeVisitor::Contains(type, [](const duckdb::LogicalType& part) {
    return part.id() == duckdb::LogicalTypeId::VARIANT || part.id() == duckdb::LogicalTypeId::GEOMETRY ||
           (part.id() == duckdb::LogicalTypeId::VARCHAR && !duckdb::StringType::GetCollation(part).empty());
  });
}

sql::Shape::Role role_of(const duckdb::BoundAggregateExpression& aggregate) {
  const std::string& name = aggregate.Function().GetName().GetIdentifierName();
  const duckdb::LogicalType& type = aggregate.GetReturnType();
  if (aggregate.IsDistinct() || aggregate.GetOrderBys() || aggregate.GetChildren().size() > 1)
    return sql::Shape::Role::other;
  if (name == "count_star" || name == "count")
    return aggregate.GetFilter() || !aggregate.GetChildren().empty() ? sql::Shape::Role::count : sql::Shape::Role::rows;
  if (name == "sum" && type.IsNumeric()) return sql::Shape::Role::sum;
  if ((name != "min" && name != "max") || type.IsNested() || type.id() == duckdb::LogicalTypeId::ENUM)
    return sql::Shape::Role::other;
  return name == "min" ? sql::Shape::Role::min : sql::Shape::Role::max;
}

/// The column of which it is a copy. A cast from one whole number to another is one, since it never rounds.
std::optional<duckdb::ColumnBinding> passed_on_by(const duckdb::Expression& value) {
  if (const auto* column = dynamic_cast<const duckdb::BoundColumnRefExpression*>(&value)) return column->Binding();
  if (!duckdb::BoundCastExpression::IsCast(value)) return std::nullopt;
  const auto& cast = value.Cast<duckdb::BoundFunctionExpression>();
  const duckdb::Expression& input = duckdb::BoundCastExpression::Child(cast);
  const bool is_exact = value.GetReturnType().IsIntegral() && input.GetReturnType().IsIntegral() &&
                        !duckdb::BoundCastExpression::IsTryCast(cast);
  return is_exact ? passed_on_by(input) : std::nullopt;
}

using Passed = std::vector<std::optional<duckdb::ColumnBinding>>;

/// `keys` has the binding under which the node gives each of its keys, and the key.
void find_keys(Grouping& grouping, const Passed& passed,
               const std::vector<std::pair<std::optional<duckdb::ColumnBinding>, const duckdb::Expression*>>& keys) {
  grouping.shows_all_keys = true;
  for (const auto& [binding, key] : keys) {
    grouping.shows_all_keys = grouping.shows_all_keys && binding && std::ranges::contains(passed, binding);
    for (auto [column, source] : std::views::zip(grouping.columns, passed)) {
      if (source && source == binding) column = {sql::Shape::Role::key, key};
    }
  }
}

void describe_columns(Grouping& grouping, const Passed& passed) {
  grouping.columns.resize(passed.size());
  std::vector<std::pair<std::optional<duckdb::ColumnBinding>, const duckdb::Expression*>> keys;
  if (grouping.node->type == Step::LOGICAL_DISTINCT) {
    const auto& targets = grouping.node->Cast<duckdb::LogicalDistinct>().distinct_targets;
    keys.reserve(targets.size());
    for (const auto& key : targets) keys.emplace_back(passed_on_by(*key), key.get());
    return find_keys(grouping, passed, keys);
  }
  auto& node = grouping.node->Cast<duckdb::LogicalAggregate>();
  const auto bindings = node.GetColumnBindings();
  for (const auto& [key, binding] : std::views::zip(node.groups, bindings)) keys.emplace_back(binding, key.get());
  find_keys(grouping, passed, keys);
  for (auto [column, source] : std::views::zip(grouping.columns, passed)) {
    if (!source || source->table_index != node.aggregate_index) continue;
    column.value = &node.GetExpression(*source);
    column.role = role_of(column.value->Cast<duckdb::BoundAggregateExpression>());
  }
}

std::string_view obstacle_in(const Grouping& grouping, bool merges) {
  const auto* node = dynamic_cast<const duckdb::LogicalAggregate*>(grouping.node);
  if (node != nullptr && (node->grouping_sets.size() > 1 || !node->grouping_functions.empty()))
    return "grouping sets, a ROLLUP or a CUBE";
  if (!grouping.shows_all_keys) return "a key of its groups that is not among its columns";
  if (node != nullptr && node->groups.empty() && !merges)
    return "no GROUP BY, and a condition on its aggregates or a column that is no plain count, sum, min or max";
  return "";
}

void replace_uses(duckdb::Binder& binder, duckdb::unique_ptr<LogicalOperator>& node, duckdb::LogicalCTE& cte) {
  for (auto& child : node->children) replace_uses(binder, child, cte);
  const auto* use = dynamic_cast<const duckdb::LogicalCTERef*>(node.get());
  if (use == nullptr || use->cte_index != cte.table_index) return;
  auto copy = duckdb::LogicalOperatorDeepCopy(binder, nullptr).DeepCopy(cte.children[0]);
  copy->ResolveOperatorTypes();
  node = duckdb::LogicalProjection::CreateIdentity(use->table_index, std::move(copy));
}

}  // namespace

duckdb::BoundStatement bind_query(duckdb::Binder& parent, const std::string& sql) {
  return duckdb::Binder::CreateBinder(parent.context, &parent)->Bind(*statement_in(sql));
}

std::optional<Grouping> Grouping::in(LogicalOperator& plan) {
  const auto bindings = plan.GetColumnBindings();
  Passed passed(bindings.begin(), bindings.end());
  Grouping grouping{&plan};
  for (;; grouping.node = grouping.node->children[0].get()) {
    const LogicalOperator& node = *grouping.node;
    const auto* distinct = dynamic_cast<const duckdb::LogicalDistinct*>(&node);
    if (node.type == Step::LOGICAL_AGGREGATE_AND_GROUP_BY ||
        (distinct != nullptr && distinct->distinct_type == duckdb::DistinctType::DISTINCT))
      break;
    if (const auto* projection = dynamic_cast<const duckdb::LogicalProjection*>(&node)) {
      for (auto& each : passed) each = each ? passed_on_by(projection->GetExpression(*each)) : std::nullopt;
    } else if (node.type == Step::LOGICAL_FILTER) {
      grouping.is_filtered = true;
    } else if (node.type != Step::LOGICAL_ORDER_BY) {
      return std::nullopt;
    }
  }
  describe_columns(grouping, passed);
  return grouping;
}

sql::Shape shape_of(duckdb::ClientContext& context, const std::string& text) {
  sql::Shape shape;
  const auto root = duckdb::Binder::CreateBinder(context);
  duckdb::Binder& binder = *root;
  // The plan has only the values of such functions, where they are the arguments of others.
  binder.SetCatalogLookupCallback([&](duckdb::CatalogEntry& entry) {
    if (varies(entry)) shape.timed_because = varies_because;
  });
  duckdb::BoundStatement query = bind_query(binder, text);
  std::size_t groupings = 0;
  std::string_view obstacle;
  for_each_node(*query.plan, [&](LogicalOperator& node) {
    if (shape.timed_because.empty()) shape.timed_because = why_timed(node);
    const auto* get = dynamic_cast<const duckdb::LogicalGet*>(&node);
    const ForeignTable* foreign = get != nullptr ? foreign_table_scanned_by(*get) : nullptr;
    shape.reads_catalog = shape.reads_catalog || (foreign != nullptr && !foreign->id);
    const bool groups = node.type == Step::LOGICAL_AGGREGATE_AND_GROUP_BY || node.type == Step::LOGICAL_DISTINCT;
    if (obstacle.empty() && (!groups || groupings++ > 0)) obstacle = obstacle_in(node);
  });
  for (const auto& [name, type] : std::views::zip(query.names, query.types)) {
    shape.columns.emplace_back(name.GetIdentifierName(),
                               duckdb_type(iceberg_field(name.GetIdentifierName(), type).type).ToString());
    if (compares_loosely(type)) obstacle = "a column that is a VARIANT or a GEOMETRY, or has a collation";
    if (std::ranges::contains(std::array{"_pos", "_carbon_file"}, to_lower(name.GetIdentifierName())))
      obstacle = "a column with the name of a hidden one";
  }
  std::map<duckdb::TableIndex, std::size_t> of_ctes;
  if (count_scans(*query.plan, of_ctes) > sql::max_incremental_scans) obstacle = "too many scans of tables";
  if (obstacle.empty() && shape.timed_because.empty()) {
    inline_ctes(binder, query.plan);
    const std::optional<Grouping> grouping = Grouping::in(*query.plan);
    if (grouping) {
      for (auto [column, found] : std::views::zip(shape.columns, grouping->columns)) column.role = found.role;
      shape.has_groups = true;
      shape.merges = !grouping->is_filtered &&
                     !std::ranges::contains(shape.columns, sql::Shape::Role::other, &sql::Shape::Column::role);
      obstacle = obstacle_in(*grouping, shape.merges);
    }
    for_each_node(*query.plan, [&](LogicalOperator& node) {
      if (obstacle.empty() && (!grouping || &node != grouping->node)) obstacle = obstacle_in(node);
    });
    for (const duckdb::LogicalGet* scan : scans_in(*query.plan))
      shape.scans.emplace_back(source_scanned_by(*scan)->table.id);
  }
  shape.whole_because =
      obstacle.empty() || !shape.timed_because.empty() ? shape.timed_because : concat("Its query has ", obstacle);
  return shape;
}

void inline_ctes(duckdb::Binder& binder, duckdb::unique_ptr<LogicalOperator>& plan) {
  for (auto& child : plan->children) inline_ctes(binder, child);
  if (plan->type != Step::LOGICAL_MATERIALIZED_CTE) return;
  replace_uses(binder, plan->children[1], plan->Cast<duckdb::LogicalCTE>());
  plan = duckdb::unique_ptr<LogicalOperator>(std::move(plan->children[1]));
}

std::vector<duckdb::LogicalGet*> scans_in(LogicalOperator& plan) {
  std::vector<duckdb::LogicalGet*> scans;
  for_each_node(plan, [&](LogicalOperator& node) {
    auto* get = dynamic_cast<duckdb::LogicalGet*>(&node);
    if (get != nullptr && source_scanned_by(*get) != nullptr) scans.push_back(get);
  });
  return scans;
}

}  // namespace carbon::engine::duck
