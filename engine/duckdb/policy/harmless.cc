#include "engine/duckdb/policy/harmless.h"

#include <duckdb/common/vector_operations/vector_operations.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>
#include <duckdb/planner/filter/expression_filter.hpp>
#include <duckdb/planner/filter/table_filter_functions.hpp>

namespace carbon::engine::duck {
namespace {

using duckdb::ExpressionClass;
using duckdb::ExpressionType;

bool is_harmless_call(const duckdb::BoundFunctionExpression& call) {
  constexpr auto names = std::to_array<const char*>(
      {"contains", "prefix", "starts_with", "struct_extract", "suffix", duckdb::BloomFilterScalarFun::NAME,
       duckdb::DynamicFilterScalarFun::NAME, duckdb::PrefixRangeScalarFun::NAME});
  return duckdb::BoundComparisonExpression::IsComparison(call) ||
         call.GetExpressionType() == ExpressionType::COMPARE_BETWEEN ||
         std::ranges::any_of(names, [&](const char* name) { return call.Function().GetName() == name; });
}

void copy_rows_alone(duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector& result) {
  if (result.GetType().IsNested())
    return duckdb::VectorOperations::Copy(arguments.data[0], result, arguments.size(), 0, 0);
  result.Reference(arguments.data[0]);
  if (result.GetVectorType() == duckdb::VectorType::DICTIONARY_VECTOR) result.Flatten();
}

bool is_harmless_node(const duckdb::Expression& node) {
  using enum ExpressionType;
  switch (node.GetExpressionClass()) {
    case ExpressionClass::BOUND_REF: return node.GetReturnType().id() != duckdb::LogicalTypeId::VARIANT;
    case ExpressionClass::BOUND_CONSTANT:
    case ExpressionClass::BOUND_CONJUNCTION: return true;
    case ExpressionClass::BOUND_OPERATOR:
      return std::ranges::contains(
          std::array{COMPARE_IN, COMPARE_NOT_IN, OPERATOR_NOT, OPERATOR_IS_NULL, OPERATOR_IS_NOT_NULL},
          node.GetExpressionType());
    case ExpressionClass::BOUND_FUNCTION: return is_harmless_call(node.Cast<duckdb::BoundFunctionExpression>());
    default: return false;
  }
}

}  // namespace

bool is_harmless(const duckdb::Expression& filter) {
  if (const auto inner = duckdb::ExpressionFilter::GetOptionalFilterChild(filter)) return is_harmless(*inner);
  bool all_are = is_harmless_node(filter);
  duckdb::ExpressionIterator::EnumerateChildren(
      filter, [&](const duckdb::Expression& part) { all_are = all_are && is_harmless(part); });
  return all_are;
}

bool may_fail_on_leftovers(const duckdb::Expression& node) {
  constexpr auto total =
      std::to_array<const char*>({"!~~", "!~~*", "concat", "length", "lower", "trim", "upper", "||", "~~", "~~*"});
  const auto* call = dynamic_cast<const duckdb::BoundFunctionExpression*>(&node);
  return call != nullptr && call->Function().GetErrorMode() == duckdb::FunctionErrors::CANNOT_ERROR &&
         !is_harmless_call(*call) &&
         std::ranges::none_of(total, [&](const char* name) { return call->Function().GetName() == name; });
}

ExpressionPtr without_leftovers(ExpressionPtr value) {
  duckdb::ScalarFunction function("carbon_rows", {value->GetReturnType()}, value->GetReturnType(), copy_rows_alone);
  function.SetFallible();  // or else it would be run on the dictionary itself
  function.SetNullHandling(duckdb::FunctionNullHandling::SPECIAL_HANDLING);
  duckdb::vector<ExpressionPtr> arguments;
  arguments.push_back(std::move(value));
  return duckdb::make_uniq<duckdb::BoundFunctionExpression>(duckdb::BoundScalarFunction(function), std::move(arguments),
                                                            nullptr);
}

}  // namespace carbon::engine::duck
