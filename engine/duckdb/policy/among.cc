#include "engine/duckdb/policy/among.h"

#include <boost/unordered/unordered_flat_set.hpp>
#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/planner/expression/bound_comparison_expression.hpp>
#include <duckdb/planner/expression/bound_conjunction_expression.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression/bound_function_expression.hpp>
#include <duckdb/planner/expression/bound_operator_expression.hpp>
#include <duckdb/planner/expression_iterator.hpp>

namespace carbon::engine::duck {
namespace {

using duckdb::ExpressionType;
using duckdb::PhysicalType;

constexpr std::size_t short_list = 6;

/// The bytes of each value, which are equal if the values are.
void for_each_value(const duckdb::Vector& vector, duckdb::idx_t count, const auto& visit) {
  duckdb::UnifiedVectorFormat all;
  vector.ToUnifiedFormat(all);
  const PhysicalType type = vector.GetType().InternalType();
  const duckdb::idx_t width = duckdb::GetTypeIdSize(type);
  for (duckdb::idx_t row = 0; row < count; ++row) {
    const duckdb::idx_t at = all.sel->get_index(row);
    if (!all.validity.RowIsValid(at)) {
      visit(std::nullopt);
    } else if (type == PhysicalType::VARCHAR) {
      const duckdb::string_t& text = all.GetData<duckdb::string_t>()[at];
      visit(std::string_view(text.GetData(), text.GetSize()));
    } else {
      visit(std::string_view(duckdb::const_char_ptr_cast(all.data + (at * width)), width));
    }
  }
}

struct ValueSet final : duckdb::FunctionData {
  struct Values {
    std::deque<std::string> bytes;
    boost::unordered_flat_set<std::string_view> set;
  };

  explicit ValueSet(std::shared_ptr<const Values> of) : values(std::move(of)) {}
  duckdb::unique_ptr<FunctionData> Copy() const override { return duckdb::make_uniq<ValueSet>(values); }
  bool Equals(const FunctionData& other) const override { return values == other.Cast<ValueSet>().values; }

  std::shared_ptr<const Values> values;
};

void is_among(duckdb::DataChunk& arguments, duckdb::ExpressionState& state, duckdb::Vector& result) {
  const auto& set = state.expr.Cast<duckdb::BoundFunctionExpression>().BindInfo()->Cast<ValueSet>().values->set;
  auto out = duckdb::FlatVector::Writer<bool>(result, arguments.size());
  for_each_value(arguments.data[0], arguments.size(), [&](std::optional<std::string_view> bytes) {
    bytes ? out.WriteValue(set.contains(*bytes)) : out.WriteNull();
  });
}

ExpressionPtr compared(ExpressionType how, const duckdb::Expression& column, const duckdb::Value& value) {
  return duckdb::BoundComparisonExpression::Create(how, column.Copy(),
                                                   duckdb::make_uniq<duckdb::BoundConstantExpression>(value));
}

/// With the values' range, by which row groups are skipped.
ExpressionPtr among(const duckdb::Expression& column, const std::vector<duckdb::Value>& list) {
  auto values = std::make_shared<ValueSet::Values>();
  for (const duckdb::Value& value : list) {
    for_each_value(duckdb::Vector(value, duckdb::count_t(1)), 1, [&](std::optional<std::string_view> bytes) {
      values->set.insert(values->bytes.emplace_back(bytes.value()));
    });
  }
  const duckdb::ScalarFunction function("carbon_among", {column.GetReturnType()}, duckdb::LogicalType::BOOLEAN,
                                        is_among);
  duckdb::vector<ExpressionPtr> arguments;
  arguments.push_back(column.Copy());
  auto all = duckdb::make_uniq<duckdb::BoundConjunctionExpression>(ExpressionType::CONJUNCTION_AND);
  const auto [least, most] = std::ranges::minmax_element(list, std::less());
  all->GetChildrenMutable().push_back(compared(ExpressionType::COMPARE_GREATERTHANOREQUALTO, column, *least));
  all->GetChildrenMutable().push_back(compared(ExpressionType::COMPARE_LESSTHANOREQUALTO, column, *most));
  all->GetChildrenMutable().push_back(duckdb::make_uniq<duckdb::BoundFunctionExpression>(
      duckdb::BoundScalarFunction(function), std::move(arguments), duckdb::make_uniq<ValueSet>(values)));
  return all;
}

}  // namespace

ExpressionPtr with_quick_lists(ExpressionPtr test) {
  const ExpressionType kind = test->GetExpressionType();
  if (kind != ExpressionType::COMPARE_IN && kind != ExpressionType::COMPARE_NOT_IN) {
    duckdb::ExpressionIterator::EnumerateChildren(
        *test, [](ExpressionPtr& part) { part = with_quick_lists(std::move(part)); });
    return test;
  }
  const auto& operands = test->Cast<duckdb::BoundOperatorExpression>().GetChildren();
  const duckdb::Expression& column = *operands.front();
  std::vector<duckdb::Value> list;
  for (const ExpressionPtr& operand : std::views::drop(operands, 1)) {
    const auto* constant = dynamic_cast<const duckdb::BoundConstantExpression*>(operand.get());
    if (constant == nullptr || constant->GetValue().IsNull() || constant->GetValue().type() != column.GetReturnType())
      return test;
    list.push_back(constant->GetValue());
  }
  const bool is_negated = kind == ExpressionType::COMPARE_NOT_IN;
  if (list.size() == 1)
    return compared(is_negated ? ExpressionType::COMPARE_NOTEQUAL : ExpressionType::COMPARE_EQUAL, column,
                    list.front());
  const PhysicalType type = column.GetReturnType().InternalType();
  if (list.size() <= short_list || (type != PhysicalType::VARCHAR && !duckdb::TypeIsIntegral(type))) return test;
  if (!is_negated) return among(column, list);
  auto opposite =
      duckdb::make_uniq<duckdb::BoundOperatorExpression>(ExpressionType::OPERATOR_NOT, duckdb::LogicalType::BOOLEAN);
  opposite->GetChildrenMutable().push_back(among(column, list));
  return opposite;
}

}  // namespace carbon::engine::duck
