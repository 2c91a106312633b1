#include "engine/duckdb/postgres/aliases.h"

#include <duckdb/parser/expression/cast_expression.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/parser/expression/function_expression.hpp>
#include <duckdb/parser/expression/subquery_expression.hpp>
#include <duckdb/parser/parsed_expression_iterator.hpp>
#include <duckdb/parser/query_node/select_node.hpp>
#include <duckdb/parser/query_node/set_operation_node.hpp>
#include <duckdb/parser/statement/select_statement.hpp>
#include <duckdb/parser/tableref/subqueryref.hpp>
#include <duckdb/parser/tableref/table_function_ref.hpp>

namespace carbon::engine::duck::postgres {
namespace {

using duckdb::ExpressionClass;
using duckdb::Identifier;
using duckdb::ParsedExpression;
using duckdb::ParsedExpressionIterator;

Identifier implied_name(const ParsedExpression& item) {
  switch (item.GetExpressionClass()) {
    case ExpressionClass::CAST: return implied_name(item.Cast<duckdb::CastExpression>().Child());
    case ExpressionClass::COLUMN_REF: return item.Cast<duckdb::ColumnRefExpression>().GetColumnName();
    case ExpressionClass::CASE: return "case";
    case ExpressionClass::FUNCTION: {
      const auto& call = item.Cast<duckdb::FunctionExpression>();
      if (call.FunctionName() == "count_star") return "count";
      if (!call.IsOperator()) return call.FunctionName();
      break;
    }
    default: break;
  }
  return "?column?";
}

void name_items(duckdb::QueryNode& query) {
  if (query.type == duckdb::QueryNodeType::SET_OPERATION_NODE)
    return name_items(*query.Cast<duckdb::SetOperationNode>().children.front());
  if (query.type != duckdb::QueryNodeType::SELECT_NODE) return;
  for (auto& item : query.Cast<duckdb::SelectNode>().select_list) {
    const ExpressionClass kind = item->GetExpressionClass();
    if (!item->HasAlias() && kind != ExpressionClass::STAR && kind != ExpressionClass::COLUMN_REF)
      item->SetAlias(implied_name(*item));
    // Here DuckDB's gives one list, and PostgreSQL's a row for each number.
    if (kind == ExpressionClass::FUNCTION && implied_name(*item) == "generate_series") {
      const Identifier alias = item->GetAlias();
      item->ClearAlias();
      duckdb::vector<duckdb::unique_ptr<ParsedExpression>> list;
      list.push_back(std::move(item));
      item = duckdb::make_uniq<duckdb::FunctionExpression>(Identifier("unnest"), std::move(list));
      item->SetAlias(alias);
    }
  }
}

void name_inner(duckdb::QueryNode& query);

void name_inner(ParsedExpression& expression) {
  if (expression.GetExpressionClass() == ExpressionClass::SUBQUERY)
    name_inner(*expression.Cast<duckdb::SubqueryExpression>().SubqueryMutable()->node);
  ParsedExpressionIterator::EnumerateChildren(expression, [](ParsedExpression& child) { name_inner(child); });
}

void name_inner(duckdb::QueryNode& query) {
  const auto name_table = [](duckdb::TableRef& table) {
    if (table.type == duckdb::TableReferenceType::SUBQUERY)
      name_items(*table.Cast<duckdb::SubqueryRef>().subquery->node);
    if (table.type != duckdb::TableReferenceType::TABLE_FUNCTION || table.alias.empty() ||
        !table.column_name_alias.empty())
      return;
    const Identifier function = implied_name(*table.Cast<duckdb::TableFunctionRef>().function);
    if (function == "generate_series" || function == "unnest") table.column_name_alias.push_back(table.alias);
  };
  ParsedExpressionIterator::EnumerateQueryNodeChildren(query, [](auto& child) { name_inner(*child); }, name_table);
}

}  // namespace

void name_columns(duckdb::SQLStatement& statement) {
  if (statement.type != duckdb::StatementType::SELECT_STATEMENT) return;
  duckdb::QueryNode& query = *statement.Cast<duckdb::SelectStatement>().node;
  name_items(query);
  name_inner(query);
}

}  // namespace carbon::engine::duck::postgres
