#include "engine/duckdb/fields.h"

#include <duckdb/execution/expression_executor.hpp>
#include <duckdb/function/function_binder.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression_binder/constant_binder.hpp>

#include <ranges>

#include "engine/duckdb/raise.h"

namespace carbon::engine::duck {

std::optional<FieldPath> path_to(std::span<const iceberg::Field> fields, std::int32_t id) {
  for (duckdb::idx_t place = 0; place < fields.size(); ++place) {
    const iceberg::Field& field = fields[place];
    if (field.id == id) return FieldPath{{place}, &field};
    if (field.type.kind != iceberg::TypeKind::structure) continue;
    if (std::optional<FieldPath> inner = path_to(field.type.fields, id)) {
      inner->places.insert(inner->places.begin(), place);
      return inner;
    }
  }
  return std::nullopt;
}

ExpressionPtr call_of(duckdb::ClientContext& context, const char* function, duckdb::vector<ExpressionPtr> arguments) {
  duckdb::ErrorData error;
  ExpressionPtr call = duckdb::FunctionBinder(context).BindScalarFunction(duckdb::Identifier::DefaultSchema(), function,
                                                                          std::move(arguments), error);
  if (!call) error.Throw();
  return call;
}

ExpressionPtr field_of(duckdb::ClientContext& context, ExpressionPtr column, const FieldPath& path) {
  for (const duckdb::idx_t place : std::views::drop(path.places, 1)) {
    duckdb::vector<ExpressionPtr> arguments;
    arguments.push_back(std::move(column));
    arguments.push_back(duckdb::make_uniq<duckdb::BoundConstantExpression>(
        duckdb::Value::BIGINT(static_cast<std::int64_t>(place) + 1)));
    column = call_of(context, "struct_extract_at", std::move(arguments));
  }
  return column;
}

std::unique_ptr<duckdb::DataChunk> evaluated(duckdb::ClientContext& context,
                                             const duckdb::vector<ExpressionPtr>& expressions,
                                             duckdb::DataChunk& rows) {
  duckdb::vector<duckdb::LogicalType> types;
  for (const ExpressionPtr& expression : expressions) types.push_back(expression->GetReturnType());
  auto result = std::make_unique<duckdb::DataChunk>();
  result->Initialize(context, types);
  duckdb::ExpressionExecutor(context, expressions).Execute(rows, *result);
  return result;
}

bool keep_passing(duckdb::ClientContext& context, const duckdb::Expression& test, duckdb::DataChunk& rows) {
  duckdb::SelectionVector passed(rows.size());
  const duckdb::idx_t count = duckdb::ExpressionExecutor(context, test).SelectExpression(rows, passed);
  if (count > 0 && count < rows.size()) rows.Slice(passed, count);
  return count > 0;
}

duckdb::Value evaluate(duckdb::ClientContext& context, const duckdb::ParsedExpression& expression) {
  const auto binder = duckdb::Binder::CreateBinder(context);
  auto copy = expression.Copy();
  const ExpressionPtr bound = duckdb::ConstantBinder(*binder, context, "A default or a property").Bind(copy);
  if (!bound->IsFoldable() || !bound->IsConsistent())
    raise(bad_request("An Iceberg table's default or property is one fixed value, so it cannot be {}",
                      expression.ToString()));
  return duckdb::ExpressionExecutor::EvaluateScalar(context, *bound);
}

}  // namespace carbon::engine::duck
