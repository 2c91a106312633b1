#include "engine/duckdb/refresh/terms.h"

#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_aggregate_expression.hpp>
#include <duckdb/planner/expression/bound_case_expression.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/operator/logical_comparison_join.hpp>
#include <duckdb/planner/operator/logical_empty_result.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_set_operation.hpp>

#include "base/text.h"
#include "engine/duckdb/fields.h"
#include "engine/duckdb/policy/screen.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/scan/changes.h"
#include "engine/duckdb/scan/scan.h"

namespace carbon::engine::duck {
namespace {

using PlanPtr = duckdb::unique_ptr<duckdb::LogicalOperator>;

ExpressionPtr constant_of(duckdb::Value value) {
  return duckdb::make_uniq<duckdb::BoundConstantExpression>(std::move(value));
}

duckdb::vector<ExpressionPtr> outputs_of(duckdb::LogicalOperator& plan) {
  plan.ResolveOperatorTypes();
  duckdb::vector<ExpressionPtr> all;
  for (const auto& [type, binding] : std::views::zip(plan.types, plan.GetColumnBindings()))
    all.push_back(duckdb::make_uniq<duckdb::BoundColumnRefExpression>(type, binding));
  return all;
}

/// Null where a FILTER leaves the row out.
ExpressionPtr input_of(const Grouping::Column& column) {
  using Role = sql::Shape::Role;
  if (column.role == Role::key) return column.value->Copy();
  if (column.role == Role::other) return constant_of(duckdb::Value::BOOLEAN(true));
  const auto& aggregate = column.value->Cast<duckdb::BoundAggregateExpression>();
  ExpressionPtr value =
      aggregate.GetChildren().empty() ? constant_of(duckdb::Value::BOOLEAN(true)) : aggregate.GetChildren()[0]->Copy();
  if (!aggregate.GetFilter()) return value;
  ExpressionPtr null = constant_of(duckdb::Value(value->GetReturnType()));
  return duckdb::make_uniq<duckdb::BoundCaseExpression>(aggregate.GetFilter()->Copy(), std::move(value),
                                                        std::move(null));
}

PlanPtr projection_of(PlanPtr input, duckdb::TableIndex index, duckdb::vector<ExpressionPtr> columns) {
  PlanPtr projection = duckdb::make_uniq<duckdb::LogicalProjection>(index, std::move(columns));
  projection->AddChild(std::move(input));
  return projection;
}

PlanPtr union_of(duckdb::vector<PlanPtr> parts, duckdb::TableIndex index) {
  duckdb::vector<ExpressionPtr> columns = outputs_of(*parts.front());
  if (parts.size() == 1) return projection_of(std::move(parts.front()), index, std::move(columns));
  return duckdb::make_uniq<duckdb::LogicalSetOperation>(index, columns.size(), std::move(parts),
                                                        duckdb::LogicalOperatorType::LOGICAL_UNION, true);
}

ExpressionPtr last_output_of(duckdb::LogicalOperator& plan) { return std::move(outputs_of(plan).back()); }

/// Puts `changed` in the place of the scan. It has the same columns and then a sign, which this hands up through the
/// plan and gives. A union keeps only the branch with the scan. Null if the plan does not have it.
ExpressionPtr put_changes(PlanPtr& plan, const duckdb::LogicalGet& scan, PlanPtr& changed) {
  if (plan.get() == &scan) {
    plan = std::move(changed);
    return last_output_of(*plan);
  }
  auto* set = dynamic_cast<duckdb::LogicalSetOperation*>(plan.get());
  for (PlanPtr& child : plan->children) {
    duckdb::vector<ExpressionPtr> columns = set != nullptr ? outputs_of(*child) : duckdb::vector<ExpressionPtr>();
    ExpressionPtr sign = put_changes(child, scan, changed);
    if (!sign) continue;
    if (set != nullptr) plan = projection_of(std::move(child), set->table_index, std::move(columns));
    if (plan->type != duckdb::LogicalOperatorType::LOGICAL_PROJECTION) return sign;
    plan->expressions.push_back(std::move(sign));
    return last_output_of(*plan);
  }
  return nullptr;
}

PlanPtr plan_of_statement(duckdb::ClientContext& context, duckdb::TableFunctionBindInput& input,
                          duckdb::TableIndex index, duckdb::vector<duckdb::Identifier>& names) {
  duckdb::BoundStatement bound = Statement::of(context).own_plan(*input.binder);
  names = bound.names;
  bound.plan->ResolveOperatorTypes();
  return duckdb::LogicalProjection::CreateIdentity(index, std::move(bound.plan));
}

}  // namespace

void add_plan_function(Connection& connection) {
  duckdb::TableFunction function(duckdb::Identifier(plan_function.substr(0, plan_function.find('('))), {}, nullptr,
                                 nullptr);
  function.bind_operator = plan_of_statement;
  duckdb::ExtensionLoader(connection.database(), "carbon").RegisterFunction(function);
}

Terms::Terms(Statement& statement, std::string sql) : statement_(statement), sql_(std::move(sql)) {
  for (const sql::Refresh::Source& source : statement.refresh->sources) {
    const auto is_it = [&](const auto& named) {
      const auto* table = std::get_if<lake::Table>(&named.second);
      return table != nullptr && table->id == source.table.id;
    };
    const auto found = std::ranges::find_if(statement.objects, is_it);
    if (found == statement.objects.end()) raise(unprocessable("{} has just been replaced", join(source.name, ".")));
    for (const sql::Refresh::Span& span : source.changes) find_changes(std::get<lake::Table>(found->second), span);
  }
}

void Terms::find_changes(const lake::Table& table, const sql::Refresh::Span& span) {
  const iceberg::Snapshot* from = span.from ? table.metadata->find_snapshot(*span.from) : nullptr;
  const iceberg::TableVersion to{table.metadata->find_snapshot(span.to), table.head().schema};
  if ((span.from && from == nullptr) || to.snapshot == nullptr)
    raise(unprocessable("A snapshot of {} has just expired", join(table.name, ".")));
  or_raise(table.files->check_readable());
  for (const Changed side : {Changed::added, Changed::removed}) {
    const auto rows = std::make_shared<Source>(table, to, to.schema->fields, statement_.files);
    read_only_changes(statement_.context, *rows, from, side);
    if (table.screening) rows->screen = Screen::of(statement_, table, *to.schema);
    if (!rows->tasks->empty()) changes_.emplace_back(table.id, rows, side == Changed::added ? 1 : -1);
  }
}

duckdb::BoundStatement Terms::bind(duckdb::Binder& binder) const {
  duckdb::BoundStatement query = bind_query(binder, sql_);
  inline_ctes(binder, query.plan);
  return query;
}

std::shared_ptr<Source> Terms::as_before(const Source& source) const {
  const auto& all = statement_.refresh->sources;
  const auto known = std::ranges::find(all, tenancy::TableId(source.table.id), &sql::Refresh::Source::table);
  if (known == all.end()) raise(unprocessable("{} has just been replaced", join(source.table.name, ".")));
  iceberg::TableVersion version = source.version;
  if (!known->changes.empty())
    version.snapshot = known->before ? source.table.metadata->find_snapshot(*known->before) : nullptr;
  if (known->before && version.snapshot == nullptr)
    raise(unprocessable("A snapshot of {} has just expired", join(source.table.name, ".")));
  return statement_.source_of(source.table, version);
}

PlanPtr Terms::changes_to(duckdb::Binder& binder, duckdb::LogicalGet& scan) const {
  duckdb::vector<PlanPtr> parts;
  scan.ResolveOperatorTypes();
  for (const Change& change : changes_) {
    if (change.table != source_scanned_by(scan)->table.id) continue;
    PlanPtr copy = scan.Copy(statement_.context);
    copy->Cast<duckdb::LogicalGet>().table_index = binder.GenerateTableIndex();
    bind_scan(statement_.context, change.rows, copy->Cast<duckdb::LogicalGet>().bind_data);
    duckdb::vector<ExpressionPtr> columns = outputs_of(*copy);
    columns.push_back(constant_of(duckdb::Value::INTEGER(change.sign)));
    parts.push_back(projection_of(std::move(copy), binder.GenerateTableIndex(), std::move(columns)));
  }
  return union_of(std::move(parts), scan.table_index);
}

PlanPtr Terms::term(duckdb::Binder& binder, std::optional<std::size_t> place) const {
  PlanPtr plan = bind(binder).plan;
  const std::vector<duckdb::LogicalGet*> scans = scans_in(*plan);
  duckdb::vector<ExpressionPtr> columns;
  if (const std::optional<Grouping> grouping = Grouping::in(*plan)) {
    columns.append_range(std::views::transform(grouping->columns, input_of));
    plan = PlanPtr(std::move(grouping->node->children[0]));
  } else {
    columns = outputs_of(*plan);
  }
  if (place) {
    for (duckdb::LogicalGet* later : scans | std::views::drop(*place + 1))
      bind_scan(statement_.context, as_before(*source_scanned_by(*later)), later->bind_data);
    PlanPtr changed = changes_to(binder, *scans.at(*place));
    columns.push_back(put_changes(plan, *scans[*place], changed));
  } else {
    columns.push_back(constant_of(duckdb::Value::INTEGER(1)));
  }
  return projection_of(std::move(plan), binder.GenerateTableIndex(), std::move(columns));
}

duckdb::BoundStatement Terms::changed_rows(const sql::Shape& shape, duckdb::Binder& binder) const {
  duckdb::vector<PlanPtr> terms;
  for (std::size_t place = 0; place < shape.scans.size(); ++place) {
    if (std::ranges::contains(changes_, shape.scans[place].id, &Change::table)) terms.push_back(term(binder, place));
  }
  duckdb::BoundStatement rows;
  for (std::size_t at = 0; at < shape.columns.size(); ++at) rows.names.emplace_back(fmt::format("c{}", at));
  rows.names.emplace_back("sign");
  rows.plan = terms.empty() ? duckdb::make_uniq<duckdb::LogicalEmptyResult>(term(binder, std::nullopt))
                            : union_of(std::move(terms), binder.GenerateTableIndex());
  return rows;
}

duckdb::BoundStatement Terms::only_groups(duckdb::Binder& binder, const std::string& keys,
                                          const std::vector<bool>& has_nulls) const {
  duckdb::BoundStatement query = bind(binder);
  const Grouping grouping = Grouping::in(*query.plan).value();
  PlanPtr wanted = bind_query(binder, keys).plan;
  duckdb::vector<ExpressionPtr> values = outputs_of(*wanted);
  auto among = duckdb::make_uniq<duckdb::LogicalComparisonJoin>(duckdb::JoinType::SEMI);
  for (const Grouping::Column& column : grouping.columns) {
    if (column.role != sql::Shape::Role::key) continue;
    const std::size_t at = among->conditions.size();
    // Only a plain equality lets the scans skip files.
    among->conditions.emplace_back(
        column.value->Copy(),
        duckdb::BoundCastExpression::AddCastToType(statement_.context, std::move(values.at(at)),
                                                   column.value->GetReturnType()),
        has_nulls.at(at) ? duckdb::ExpressionType::COMPARE_NOT_DISTINCT_FROM : duckdb::ExpressionType::COMPARE_EQUAL);
  }
  among->AddChild(std::move(grouping.node->children[0]));
  among->AddChild(std::move(wanted));
  grouping.node->children[0] = std::move(among);
  return query;
}

}  // namespace carbon::engine::duck
