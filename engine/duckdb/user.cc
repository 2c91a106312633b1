#include "engine/duckdb/user.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/function/scalar_function.hpp>
#include <duckdb/main/database.hpp>
#include <duckdb/main/extension/extension_loader.hpp>
#include <duckdb/parser/expression/columnref_expression.hpp>
#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression_binder.hpp>

#include "engine/duckdb/statement.h"
#include "engine/duckdb/text.h"

namespace carbon::engine::duck {
namespace {

/// Takes the word that was written, and the name to give for it.
constexpr const char* user_function = "carbon_user";

[[noreturn]] void refuse_alias(const std::string& word) {
  throw duckdb::BinderException(
      fmt::format("In HAVING, QUALIFY or a subquery, {} could be the select item of that name or the caller's name; "
                  "give the item another alias",
                  word));
}

/// DuckDB looks for a column of that name in the query itself, but tries the function before the columns and aliases of
/// the queries around it, and in HAVING and QUALIFY before the query's own aliases.
duckdb::unique_ptr<duckdb::FunctionData> refuse_if_ambiguous(duckdb::BindScalarFunctionInput& input) {
  const std::string word = input.GetConstant(0).ToString();
  const Statement* statement = Statement::current(input.GetClientContext());
  if (statement != nullptr && statement->shadowed_words.contains(word)) refuse_alias(word);
  for (duckdb::ExpressionBinder& scope : input.GetBinder().GetEnclosingScopes()) {
    duckdb::ColumnRefExpression column{duckdb::Identifier(word)};
    if (scope.ClaimsAlias(column)) refuse_alias(word);
    if (scope.ResolveColumn(column, 0).found) {
      throw duckdb::BinderException(fmt::format(
          "In a subquery, {0} could be the outer query's column or the caller's name; write TABLE.{0} for the column",
          word));
    }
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
  function.SetBindCallback(refuse_if_ambiguous);
  duckdb::DatabaseInstance& database = connection.database();
  duckdb::ExtensionLoader(database, "carbon").RegisterFunction(function);
  // Temporary macros hide the built-in ones, and a column of such a name still comes first.
  for (const std::string_view word : user_words) {
    CARBON_TRY(connection.run(fmt::format("CREATE TEMP MACRO {}() AS {}({}, {})", quoted_name(word), user_function,
                                          quoted_text(word), quoted_text(name))));
  }
  return {};
}

}  // namespace carbon::engine::duck
