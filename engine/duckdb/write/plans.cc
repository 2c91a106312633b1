#include "engine/duckdb/write/plans.h"

#include <duckdb/execution/operator/order/physical_order.hpp>
#include <duckdb/execution/operator/projection/physical_projection.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_reference_expression.hpp>

#include <numeric>
#include <ranges>

#include "engine/duckdb/scan/columns.h"
#include "engine/duckdb/statement.h"
#include "engine/duckdb/types.h"
#include "engine/duckdb/write/sink.h"
#include "engine/duckdb/write/transforms.h"

namespace carbon::engine::duck {
namespace {

using duckdb::PhysicalOperator;
using Expressions = duckdb::vector<ExpressionPtr>;

ExpressionPtr column_of(const PhysicalOperator& input, duckdb::idx_t place) {
  return duckdb::make_uniq<duckdb::BoundReferenceExpression>(input.types[place], place);
}

Expressions columns_of(const PhysicalOperator& input) {
  Expressions all;
  for (duckdb::idx_t place = 0; place < input.types.size(); ++place) all.push_back(column_of(input, place));
  return all;
}

class WritePlan {
 public:
  explicit WritePlan(const Planning& planning) : planning_(planning), top_(&planning.input) {
    Statement& statement = Statement::of(planning.context);
    if (!statement.write) statement.write = std::make_unique<Write>(planning.target);
    write_ = statement.write.get();
  }

  /// `values` has one for each field, and `removed` nothing, or a file's number and a position.
  PhysicalOperator& finish(const std::vector<iceberg::Field>& fields, Expressions values, Expressions removed) {
    RowSink::Task task{.removes = !removed.empty()};
    Expressions row;
    if (!fields.empty()) task.added = {.metrics = write_->settings.metrics};
    for (const auto& [field, value] : std::views::zip(fields, values)) {
      if (field.type.kind == iceberg::TypeKind::unknown) continue;  // which no file stores
      task.added->fields.push_back(field);
      row.push_back(
          duckdb::BoundCastExpression::AddCastToType(planning_.context, std::move(value), duckdb_type(field.type)));
    }
    row.append_range(std::views::as_rvalue(removed));
    project(std::move(row));
    if (const Source& target = *planning_.target; task.added && target.screen) {
      task.checks = checks_of_rows(planning_.context, target, !task.removes, [&](duckdb::idx_t place) -> ExpressionPtr {
        const auto stored = std::ranges::find(task.added->fields, target.fields[place].id, &iceberg::Field::id);
        if (stored == task.added->fields.end())
          return duckdb::make_uniq<duckdb::BoundConstantExpression>(
              duckdb::Value(duckdb_type(target.fields[place].type)));
        return column_of(*top_, static_cast<duckdb::idx_t>(stored - task.added->fields.begin()));
      });
    }
    if (task.added) cluster(task);
    PhysicalOperator& sink = planning_.planner.Make<RowSink>(*write_, std::move(task));
    sink.children.push_back(*top_);
    return sink;
  }

 private:
  void put_on_top(PhysicalOperator& next) {
    next.children.push_back(*top_);
    top_ = &next;
  }

  void project(Expressions row) {
    duckdb::vector<duckdb::LogicalType> types;
    for (const ExpressionPtr& column : row) types.push_back(column->GetReturnType());
    put_on_top(planning_.planner.Make<duckdb::PhysicalProjection>(types, std::move(row), top_->estimated_cardinality));
  }

  /// Sorts by partition, so that one file at a time is open, and then in the table's order. A sort spills.
  void cluster(RowSink::Task& task) {
    const iceberg::TableMetadata& table = *planning_.target->table.metadata;
    const std::vector<iceberg::Field>& fields = task.added->fields;
    Expressions row = columns_of(*top_);
    duckdb::vector<duckdb::BoundOrderByNode> orders;
    const auto order_by = [&](ExpressionPtr key, bool descending, bool nulls_last) {
      orders.emplace_back(descending ? duckdb::OrderType::DESCENDING : duckdb::OrderType::ASCENDING,
                          nulls_last ? duckdb::OrderByNullType::NULLS_LAST : duckdb::OrderByNullType::NULLS_FIRST,
                          duckdb::make_uniq<duckdb::BoundReferenceExpression>(key->GetReturnType(), row.size()));
      row.push_back(std::move(key));
    };
    task.is_partitioned = planning_.target->whole.layouts.at(table.default_spec_id).is_partitioned();
    if (task.is_partitioned)
      order_by(partition_expression(planning_.context, fields, table.default_spec()), false, false);
    duckdb::vector<duckdb::idx_t> kept(row.size());
    std::ranges::iota(kept, 0);

    const iceberg::SortOrder& order = table.default_sort_order();
    const auto is_known = [](const iceberg::SortField& field) {
      return field.transform.kind != iceberg::TransformKind::unknown;
    };
    for (const iceberg::SortField& field : std::views::take_while(order.fields, is_known))
      order_by(sort_expression(planning_.context, fields, field.source_id, field.transform), field.descending,
               field.nulls_last);
    if (std::ranges::all_of(order.fields, is_known)) task.added->sort_order_id = order.id;

    if (!orders.empty()) {
      project(std::move(row));
      duckdb::vector<duckdb::LogicalType> types = top_->types;
      types.resize(kept.size());
      put_on_top(
          planning_.planner.Make<duckdb::PhysicalOrder>(types, std::move(orders), kept, top_->estimated_cardinality));
    }
    task.is_ordered =
        duckdb::PhysicalPlanGenerator::OrderPreservationRecursive(*top_) == duckdb::OrderPreservationType::FIXED_ORDER;
  }

  const Planning& planning_;
  PhysicalOperator* top_;
  Write* write_;
};

}  // namespace

duckdb::vector<duckdb::column_t> row_identity(int format_version) {
  if (format_version < 3) return {file_number_column, position_column};
  return {file_number_column, position_column, row_id_column};
}

PhysicalOperator& plan_insert(const Planning& planning) {
  return WritePlan(planning).finish(planning.target->fields, columns_of(planning.input), {});
}

PhysicalOperator& plan_update(const Planning& planning, duckdb::LogicalUpdate& update) {
  std::vector<iceberg::Field> fields = planning.target->fields;
  Expressions values(fields.size());
  for (const auto& [column, value] : std::views::zip(update.columns, update.expressions))
    values[column.index] = std::move(value);
  const int version = planning.target->table.metadata->format_version;
  const duckdb::idx_t identity = planning.input.types.size() - row_identity(version).size();
  if (version >= 3) {
    fields.push_back(row_id_field());
    values.push_back(column_of(planning.input, identity + 2));
  }
  Expressions removed;
  for (const duckdb::idx_t place : {identity, identity + 1}) removed.push_back(column_of(planning.input, place));
  return WritePlan(planning).finish(fields, std::move(values), std::move(removed));
}

PhysicalOperator& plan_delete(const Planning& planning, duckdb::LogicalDelete& removal) {
  removal.expressions.resize(2);
  return WritePlan(planning).finish({}, {}, std::move(removal.expressions));
}

}  // namespace carbon::engine::duck
