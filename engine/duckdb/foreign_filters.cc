#include "engine/duckdb/foreign_filters.h"

#include <duckdb/planner/expression/bound_between_expression.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>

namespace carbon::engine::duck {
namespace {

using connections::Type;
using duckdb::Expression;
using duckdb::ExpressionClass;
using duckdb::ExpressionType;
using duckdb::LogicalType;

class ForeignFilters {
 public:
  explicit ForeignFilters(const ForeignColumnOf& column_of) : column_of_(column_of) {}

  json::Value of(const Expression& expression) const {
    const ExpressionType type = expression.GetExpressionType();
    switch (expression.GetExpressionClass()) {
      case ExpressionClass::BOUND_CONJUNCTION: {
        json::Array parts;
        for (const auto& part : expression.Cast<duckdb::BoundConjunctionExpression>().GetChildren())
          parts.push_back(of(*part));
        return json::Object{{"op", type == ExpressionType::CONJUNCTION_AND ? "and" : "or"}, {"parts", parts}};
      }
      case ExpressionClass::BOUND_OPERATOR:
        return test(op_of(type), pointers(expression.Cast<duckdb::BoundOperatorExpression>().GetChildren()));
      case ExpressionClass::BOUND_FUNCTION: return of_call(expression.Cast<duckdb::BoundFunctionExpression>());
      default: return test("=", {&expression, &true_});
    }
  }

 private:
  json::Value of_call(const duckdb::BoundFunctionExpression& call) const {
    const ExpressionType type = call.GetExpressionType();
    if (duckdb::BoundComparisonExpression::IsComparison(call)) {
      const Expression* left = &duckdb::BoundComparisonExpression::Left(call);
      const Expression* right = &duckdb::BoundComparisonExpression::Right(call);
      return column_in(*left) != nullptr ? test(op_of(type), {left, right})
                                         : test(op_of(duckdb::FlipComparisonExpression(type)), {right, left});
    }
    if (type == ExpressionType::COMPARE_BETWEEN) {
      using Between = duckdb::BoundBetweenExpression;
      const json::Array ends{
          test(op_of(Between::LowerComparisonType(call)), {&Between::Input(call), &Between::LowerBound(call)}),
          test(op_of(Between::UpperComparisonType(call)), {&Between::Input(call), &Between::UpperBound(call)})};
      return json::Object{{"op", "and"}, {"parts", ends}};
    }
    const duckdb::Identifier& name = call.Function().GetName();
    return test(name == "prefix" || name == "starts_with" ? "starts_with" : "", pointers(call.GetChildren()));
  }

  static std::vector<const Expression*> pointers(const duckdb::vector<duckdb::unique_ptr<Expression>>& all) {
    std::vector<const Expression*> found;
    for (const auto& each : all) found.push_back(each.get());
    return found;
  }

  static std::string_view op_of(ExpressionType type) {
    switch (type) {
      case ExpressionType::COMPARE_EQUAL: return "=";
      case ExpressionType::COMPARE_NOTEQUAL: return "<>";
      case ExpressionType::COMPARE_LESSTHAN: return "<";
      case ExpressionType::COMPARE_LESSTHANOREQUALTO: return "<=";
      case ExpressionType::COMPARE_GREATERTHAN: return ">";
      case ExpressionType::COMPARE_GREATERTHANOREQUALTO: return ">=";
      case ExpressionType::COMPARE_IN: return "in";
      case ExpressionType::OPERATOR_IS_NULL: return "is_null";
      case ExpressionType::OPERATOR_IS_NOT_NULL: return "not_null";
      default: return "";
    }
  }

  static std::string text_of(const duckdb::Value& value) {
    if (value.type() == LogicalType::BOOLEAN) return value.GetValue<bool>() ? "1" : "0";
    if (value.type() != LogicalType::TIMESTAMP_TZ) return value.ToString();
    return duckdb::Value::TIMESTAMP(value.GetValueUnsafe<duckdb::timestamp_t>()).ToString();
  }

  const ForeignColumn* column_in(const Expression& expression) const {
    // With a collation its type is another.
    const LogicalType& type = expression.GetReturnType();
    return type.id() != duckdb::LogicalTypeId::VARCHAR || duckdb::StringType::GetCollation(type).empty()
               ? column_of_(expression)
               : nullptr;
  }

  /// A column, and then constants of its type.
  json::Value test(std::string_view op, const std::vector<const Expression*>& operands) const {
    const ForeignColumn* column = op.empty() || operands.empty() ? nullptr : column_in(*operands.front());
    if (column == nullptr) return nullptr;
    json::Array values;
    for (const Expression* operand : std::span(operands).subspan(1)) {
      if (operand->GetExpressionClass() != ExpressionClass::BOUND_CONSTANT) return nullptr;
      const duckdb::Value& value = operand->Cast<duckdb::BoundConstantExpression>().GetValue();
      if (value.IsNull() || value.type() != type_of(*column)) return nullptr;
      values.emplace_back(text_of(value));
    }
    return json::Object{{"op", op}, {"column", column->name}, {"values", values}};
  }

  const ForeignColumnOf& column_of_;
  const duckdb::BoundConstantExpression true_{duckdb::Value::BOOLEAN(true)};
};

}  // namespace

LogicalType type_of(const ForeignColumn& column) {
  switch (column.type) {
    case Type::boolean: return LogicalType::BOOLEAN;
    case Type::int16: return LogicalType::SMALLINT;
    case Type::int32: return LogicalType::INTEGER;
    case Type::int64: return LogicalType::BIGINT;
    case Type::float32: return LogicalType::FLOAT;
    case Type::float64: return LogicalType::DOUBLE;
    case Type::decimal: return LogicalType::DECIMAL(column.precision, column.scale);
    case Type::date: return LogicalType::DATE;
    case Type::timestamp: return LogicalType::TIMESTAMP_TZ;
    case Type::timestamp_ntz: return LogicalType::TIMESTAMP;
    case Type::binary: return LogicalType::BLOB;
    default: return LogicalType::VARCHAR;
  }
}

json::Value foreign_filter(const Expression& filter, const ForeignColumnOf& column_of) {
  return ForeignFilters(column_of).of(filter);
}

}  // namespace carbon::engine::duck
