#include "engine/duckdb/lineage/origins.h"

#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

#include "base/text.h"
#include "engine/duckdb/policy/harmless.h"

namespace carbon::engine::duck {
namespace {

/// Without the casts that change no value.
const duckdb::Expression* bare(const duckdb::Expression* expression) {
  if (!duckdb::BoundCastExpression::IsCast(*expression)) return expression;
  const auto& cast = expression->Cast<duckdb::BoundFunctionExpression>();
  const duckdb::Expression& inner = duckdb::BoundCastExpression::Child(cast);
  const duckdb::LogicalType& from = inner.GetReturnType();
  const duckdb::LogicalType& to = expression->GetReturnType();
  return from == to || (from.IsIntegral() && to.IsIntegral() && !duckdb::BoundCastExpression::IsTryCast(cast))
             ? bare(&inner)
             : expression;
}

/// The name of the field that it takes from a struct, if that is all it does.
std::optional<std::string> extracted_by(const duckdb::Expression& expression) {
  const auto* call = dynamic_cast<const duckdb::BoundFunctionExpression*>(&expression);
  if (call == nullptr || call->Function().GetName() != "struct_extract") return std::nullopt;
  const auto* name = dynamic_cast<const duckdb::BoundConstantExpression*>(call->GetChildren().at(1).get());
  return name != nullptr && name->GetValue().type() == duckdb::LogicalType::VARCHAR
             ? std::optional(name->GetValue().ToString())
             : std::nullopt;
}

Traced inside(Traced whole, const std::string& name) {
  const std::vector<iceberg::Field>& fields = whole.field->type.fields;
  const auto found =
      std::ranges::find_if(fields, [&](const iceberg::Field& field) { return equal_ignoring_case(field.name, name); });
  if (whole.is_copy && found != fields.end()) return {whole.table, &*found, concat(whole.name, ".", found->name)};
  whole.is_copy = false;
  return whole;
}

}  // namespace

Origins computed(const Origins& origins) {
  Origins all;
  for (Traced each : origins) {
    each.is_copy = false;
    all.insert(std::move(each));
  }
  return all;
}

std::optional<duckdb::ColumnBinding> copied_by(const duckdb::Expression& expression) {
  const auto* column = dynamic_cast<const duckdb::BoundColumnRefExpression*>(bare(&expression));
  return column != nullptr ? std::optional(column->Binding()) : std::nullopt;
}

Origins OriginMap::of(const duckdb::Expression& expression) {
  if (const auto binding = copied_by(expression)) return by_binding_[*binding];
  const duckdb::Expression& value = *bare(&expression);
  Origins all;
  duckdb::ExpressionIterator::EnumerateChildren(value, [&](const duckdb::Expression& part) { all.merge(of(part)); });
  if (may_fail_on_leftovers(value)) exposed.insert_range(all);
  const std::optional<std::string> name = extracted_by(value);
  return name ? Origins(std::from_range, std::views::transform(all, std::bind_back(inside, *name))) : computed(all);
}

}  // namespace carbon::engine::duck
