#include "engine/duckdb/user.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/function/scalar_function.hpp>
#include <duckdb/main/connection.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_constant_expression.hpp>
#include <duckdb/planner/expression_binder.hpp>
#include <duckdb/planner/expression_binder/having_binder.hpp>
#include <duckdb/planner/expression_binder/qualify_binder.hpp>

#include "engine/duckdb/text.h"

namespace carbon::engine::duck {
namespace {

/// Takes the word that was written, and the name to give for it.
constexpr const char* user_function = "carbon_user";

bool is_having_or_qualify(const duckdb::ExpressionBinder& scope) {
  return dynamic_cast<const duckdb::HavingBinder*>(&scope) != nullptr ||
         dynamic_cast<const duckdb::QualifyBinder*>(&scope) != nullptr;
}

/// DuckDB looks for a column of that name in the query itself, but tries the function before the columns and aliases of
/// the queries around it, and in HAVING and QUALIFY before the query's own aliases.
duckdb::unique_ptr<duckdb::FunctionData> refuse_if_ambiguous(
    duckdb::ScalarFunctionBindInput& input, duckdb::ScalarFunction&,
    duckdb::vector<duckdb::unique_ptr<duckdb::Expression>>& arguments) {
  const std::string word = arguments.front()->Cast<duckdb::BoundConstantExpression>().value.ToString();
  const duckdb::ColumnRefExpression column(word);
  bool is_outer = false;
  for (duckdb::ExpressionBinder& scope : input.binder.GetActiveBinders() | std::views::reverse) {
    if (duckdb::ErrorData missing; is_outer && scope.QualifyColumnName(column, word, missing)) {
      throw duckdb::BinderException(fmt::format(
          "In a subquery, {0} could be the outer query's column or the caller's name; write TABLE.{0} for the column",
          word));
    }
    if ((is_outer || is_having_or_qualify(scope)) && scope.DoesColumnAliasExist(column)) {
      throw duckdb::BinderException(
          fmt::format("In HAVING, QUALIFY or a subquery, {} could be the select item of that name or the caller's "
                      "name; give the item another alias",
                      word));
    }
    is_outer = true;
  }
  return nullptr;
}

void give_name(duckdb::DataChunk& arguments, duckdb::ExpressionState&, duckdb::Vector& result) {
  result.Reference(arguments.data[1]);
}

}  // namespace

Result<void> set_user(Connection& connection, const std::string& name) {
  using duckdb::LogicalType;
  duckdb::ScalarFunction function(user_function, {LogicalType::VARCHAR, LogicalType::VARCHAR}, LogicalType::VARCHAR,
                                  give_name);
  function.SetBindExtendedCallback(refuse_if_ambiguous);
  duckdb::DatabaseInstance& database = duckdb::DatabaseInstance::GetDatabase(*connection.native().context);
  duckdb::ExtensionLoader(database, "carbon").RegisterFunction(function);
  // Temporary macros hide the built-in ones, and a column of such a name still comes first.
  for (const std::string_view word : user_words) {
    CARBON_TRY(connection.run(fmt::format("CREATE TEMP MACRO {}() AS {}({}, {})", quoted_name(word), user_function,
                                          quoted_text(word), quoted_text(name))));
  }
  return {};
}

}  // namespace carbon::engine::duck
