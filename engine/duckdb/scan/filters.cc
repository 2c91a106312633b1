#include "engine/duckdb/scan/filters.h"

#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>

#include "base/text.h"
#include "engine/duckdb/types.h"

namespace carbon::engine::duck {
namespace {

using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using iceberg::Operation;
using Filter = iceberg::Expression;

const duckdb::Value* constant_in(const duckdb::Expression& expression) {
  if (expression.GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return nullptr;
  return &expression.Cast<duckdb::BoundConstantExpression>().GetValue();
}

/// Halves, so that a long list makes no deep tree.
Filter joined(Operation operation, std::span<Filter> parts) {
  if (parts.size() == 1) return std::move(parts.front());
  return Filter::join(operation, joined(operation, parts.first(parts.size() / 2)),
                      joined(operation, parts.subspan(parts.size() / 2)));
}

/// In DuckDB NaN is the largest number and equals itself, and -0 equals 0. Iceberg's bounds leave NaN out, and put -0
/// first.
Filter float_predicate(Operation operation, const iceberg::Term& term, std::vector<iceberg::Value> values) {
  const Filter is_nan = Filter::predicate(Operation::is_nan, term, {});
  const bool had_nan = std::erase_if(values, std::mem_fn(&iceberg::Value::is_nan)) > 0;
  if (operation == Operation::in) {
    if (std::ranges::any_of(values, [](const iceberg::Value& each) { return each.real() == 0; }))
      values.insert(values.end(), {-0.0, 0.0});
    Filter numbers = values.empty() ? Filter::constant(false) : Filter::predicate(operation, term, std::move(values));
    return had_nan ? Filter::join(Operation::either, std::move(numbers), is_nan) : numbers;
  }
  if (had_nan) return {};
  const bool is_above = operation == Operation::gt || operation == Operation::gt_eq;
  if (operation != Operation::not_in && values.front().real() == 0) values.front() = is_above ? -0.0 : 0.0;
  Filter numbers = Filter::predicate(operation, term, std::move(values));
  return is_above ? Filter::join(Operation::either, std::move(numbers), is_nan) : numbers;
}

class FilterReader {
 public:
  explicit FilterReader(const FieldOf& field_of) : field_of_(field_of) {}

  Filter read(const duckdb::Expression& filter) const {
    if (const auto inner = duckdb::ExpressionFilter::GetOptionalFilterChild(filter)) return read(*inner);
    switch (filter.GetExpressionClass()) {
      case ExpressionClass::BOUND_CONJUNCTION: {
        std::vector<Filter> parts;
        for (const auto& part : filter.Cast<duckdb::BoundConjunctionExpression>().GetChildren())
          parts.push_back(read(*part));
        return joined(
            filter.GetExpressionType() == ExpressionType::CONJUNCTION_AND ? Operation::both : Operation::either, parts);
      }
      case ExpressionClass::BOUND_CONSTANT:
        return Filter::constant(!constant_in(filter)->IsNull() && constant_in(filter)->GetValue<bool>());
      case ExpressionClass::BOUND_OPERATOR:
        return test(operation_of(filter.GetExpressionType()),
                    filter.Cast<duckdb::BoundOperatorExpression>().GetChildren());
      case ExpressionClass::BOUND_FUNCTION: return read_call(filter.Cast<duckdb::BoundFunctionExpression>());
      default: return compare(ExpressionType::COMPARE_EQUAL, filter, true_);
    }
  }

 private:
  static Operation operation_of(ExpressionType type) {
    switch (type) {
      case ExpressionType::COMPARE_EQUAL:
      case ExpressionType::COMPARE_NOT_DISTINCT_FROM:
      case ExpressionType::COMPARE_IN: return Operation::in;
      case ExpressionType::COMPARE_NOTEQUAL:
      case ExpressionType::COMPARE_NOT_IN: return Operation::not_in;
      case ExpressionType::COMPARE_LESSTHAN: return Operation::lt;
      case ExpressionType::COMPARE_LESSTHANOREQUALTO: return Operation::lt_eq;
      case ExpressionType::COMPARE_GREATERTHAN: return Operation::gt;
      case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return Operation::gt_eq;
      case ExpressionType::OPERATOR_IS_NULL: return Operation::is_null;
      case ExpressionType::OPERATOR_IS_NOT_NULL: return Operation::not_null;
      default: return Operation::always;
    }
  }

  Filter read_call(const duckdb::BoundFunctionExpression& call) const {
    if (duckdb::BoundComparisonExpression::IsComparison(call)) {
      const duckdb::Expression& left = duckdb::BoundComparisonExpression::Left(call);
      const duckdb::Expression& right = duckdb::BoundComparisonExpression::Right(call);
      if (constant_in(left) == nullptr) return compare(call.GetExpressionType(), left, right);
      return compare(duckdb::FlipComparisonExpression(call.GetExpressionType()), right, left);
    }
    if (call.GetExpressionType() == ExpressionType::COMPARE_BETWEEN) {
      using Between = duckdb::BoundBetweenExpression;
      return Filter::join(Operation::both,
                          compare(Between::LowerComparisonType(call), Between::Input(call), Between::LowerBound(call)),
                          compare(Between::UpperComparisonType(call), Between::Input(call), Between::UpperBound(call)));
    }
    const duckdb::Identifier& name = call.Function().GetName();
    if (name == "prefix" || name == "starts_with") return test(Operation::starts_with, call.GetChildren());
    return {};
  }

  const iceberg::Field* field_in(const duckdb::Expression& expression) const {
    if (expression.GetExpressionClass() != ExpressionClass::BOUND_FUNCTION) return field_of_(expression);
    const auto& call = expression.Cast<duckdb::BoundFunctionExpression>();
    if (call.Function().GetName() != "struct_extract") return nullptr;
    const iceberg::Field* parent = field_in(*call.GetChildren().at(0));
    const duckdb::Value* name = constant_in(*call.GetChildren().at(1));
    if (parent == nullptr || name == nullptr || name->type() != duckdb::LogicalType::VARCHAR) return nullptr;
    const auto found = std::ranges::find_if(parent->type.fields, [&](const iceberg::Field& field) {
      return equal_ignoring_case(field.name, duckdb::StringValue::Get(*name));
    });
    return found != parent->type.fields.end() ? &*found : nullptr;
  }

  Filter compare(ExpressionType type, const duckdb::Expression& column, const duckdb::Expression& constant) const {
    return test(operation_of(type), std::array{&column, &constant});
  }

  /// A column, and then constants of its type.
  Filter test(Operation operation, const auto& operands) const {
    const iceberg::Field* field = operation != Operation::always ? field_in(*operands[0]) : nullptr;
    // The kinds from `unknown` on have no order, or no counts of their own.
    if (field == nullptr || field->type.kind >= iceberg::TypeKind::unknown) return {};
    const duckdb::LogicalType type = duckdb_type(field->type);
    std::vector<iceberg::Value> values;
    for (const auto& operand : std::views::drop(operands, 1)) {
      const duckdb::Value* value = constant_in(*operand);
      if (value == nullptr || value->IsNull() || value->type() != type) return {};
      values.push_back(iceberg_value(*value));
    }
    const iceberg::Term term{field->id, field->type};
    if (is_floating(field->type.kind) && !values.empty()) return float_predicate(operation, term, std::move(values));
    if (operation == Operation::starts_with && field->type.kind != iceberg::TypeKind::string) return {};
    return Filter::predicate(operation, term, std::move(values));
  }

  const FieldOf& field_of_;
  const duckdb::BoundConstantExpression true_{duckdb::Value::BOOLEAN(true)};
};

}  // namespace

Filter iceberg_filter(const duckdb::Expression& filter, const FieldOf& field_of) {
  return FilterReader(field_of).read(filter);
}

}  // namespace carbon::engine::duck
