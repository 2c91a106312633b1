#include "engine/duckdb/policy/writes.h"

#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/operator/logical_get.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>
#include <duckdb/planner/operator/logical_update.hpp>

#include "base/text.h"
#include "engine/duckdb/policy/screen.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/scan/columns.h"
#include "engine/duckdb/types.h"

namespace carbon::engine::duck {

void keep_masked_values(const Source& target, duckdb::LogicalGet& get, duckdb::LogicalProjection& projection,
                        duckdb::LogicalUpdate& update) {
  for (const duckdb::idx_t place : std::views::keys(target.screen->masks)) {
    const iceberg::Field& field = target.fields[place];
    if (std::ranges::contains(update.columns, duckdb::PhysicalIndex(place)))
      raise(forbidden("You may not set the column {} of {}: it is masked by {}", field.name,
                      join(target.table.name, "."), target.table.screening->policies));
    const auto& read = get.GetColumnIds();
    const auto known = std::ranges::find(read, unmasked_column(place), &duckdb::ColumnIndex::GetPrimaryIndex);
    const duckdb::ProjectionIndex at(static_cast<duckdb::idx_t>(known - read.begin()));
    if (known == read.end()) get.AddColumnId(unmasked_column(place));
    const duckdb::LogicalType type = duckdb_type(field.type);
    const duckdb::ProjectionIndex projected = duckdb::ColumnBinding::PushExpression(
        projection.expressions,
        duckdb::make_uniq<duckdb::BoundColumnRefExpression>(type, duckdb::ColumnBinding(get.table_index, at)));
    update.expressions.push_back(duckdb::make_uniq<duckdb::BoundColumnRefExpression>(
        type, duckdb::ColumnBinding(projection.table_index, projected)));
    update.columns.emplace_back(place);
  }
}

std::vector<RowCheck> checks_of_rows(duckdb::ClientContext& context, const Source& target, bool inserts,
                                     const std::function<ExpressionPtr(duckdb::idx_t)>& column) {
  const lake::Screening& screening = *target.table.screening;
  const std::string name = join(target.table.name, ".");
  std::vector<RowCheck> checks;
  checks.reserve(target.screen->tests.size());
  for (const Screen::Test& test : target.screen->tests)
    checks.emplace_back(
        over(*test.quick, column),
        forbidden("You may not write a row to {} that {} would hide from you", name, screening.policies).error());
  for (const auto& [id, masked] : screening.restriction.masks) {
    const std::optional<FieldPath> path = path_to(target.fields, id);
    if (!inserts || masked.mask != access::Mask::keyed || !path) continue;
    checks.emplace_back(
        duckdb::ExpressionFilter::CreateNullCheckExpression(field_of(context, column(path->places.front()), *path),
                                                            duckdb::ExpressionType::OPERATOR_IS_NULL),
        forbidden("You may put only null in the column {} of {}: by the keyed hash of a value that you know, you could "
                  "confirm a guess",
                  path->field->name, name)
            .error());
  }
  return checks;
}

}  // namespace carbon::engine::duck
