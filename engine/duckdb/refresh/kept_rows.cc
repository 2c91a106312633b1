#include "engine/duckdb/refresh/kept_rows.h"

#include <duckdb/planner/binder.hpp>
#include <duckdb/planner/expression/bound_cast_expression.hpp>
#include <duckdb/planner/expression/bound_columnref_expression.hpp>
#include <duckdb/planner/operator/logical_cte.hpp>
#include <duckdb/planner/operator/logical_projection.hpp>

#include "base/text.h"
#include "engine/duckdb/fields.h"
#include "engine/duckdb/refresh/analysis.h"
#include "engine/duckdb/refresh/increment.h"

namespace carbon::engine::duck {
namespace {

constexpr std::string_view kept_table = "temp.main.carbon_kept";

duckdb::LogicalCTE* find_kept(duckdb::LogicalOperator& plan) {
  auto* cte = dynamic_cast<duckdb::LogicalCTE*>(&plan);
  if (cte != nullptr && cte->ctename == duckdb::Identifier(sql::kept_rows_name)) return cte;
  for (const auto& child : plan.children) {
    if (duckdb::LogicalCTE* found = find_kept(*child)) return found;
  }
  return nullptr;
}

}  // namespace

Result<void> with_kept_rows(const Work& work, const std::string& query, const std::function<Result<void>()>& write) {
  Names names(work.transaction);
  CARBON_ASSIGN(const Translation rows, translate_part(work, query, names));
  CARBON_TRY(work.in_statement(names, nullptr, [&](Statement& statement) {
    statement.shadowed_words = rows.shadowed_words;
    return work.connection.run(concat("CREATE OR REPLACE TEMP TABLE ", kept_table, " AS ", rows.sql()));
  }));
  Result<void> written = write();
  std::ignore = work.connection.run(concat("DROP TABLE IF EXISTS ", kept_table));
  return written;
}

void read_kept_rows(duckdb::Binder& binder, duckdb::LogicalOperator& plan) {
  duckdb::LogicalCTE* cte = find_kept(plan);
  if (cte == nullptr) throw duckdb::InvalidInputException("The plan of a refresh has lost its query");
  duckdb::BoundStatement kept = bind_query(binder, concat("FROM ", kept_table));
  cte->children[0]->ResolveOperatorTypes();
  duckdb::vector<ExpressionPtr> columns;
  const auto bindings = kept.plan->GetColumnBindings();
  for (const auto& [stored, binding, wanted] : std::views::zip(kept.types, bindings, cte->children[0]->types))
    columns.push_back(duckdb::BoundCastExpression::AddCastToType(
        binder.context, duckdb::make_uniq<duckdb::BoundColumnRefExpression>(stored, binding), wanted));
  cte->children[0] = duckdb::make_uniq<duckdb::LogicalProjection>(binder.GenerateTableIndex(), std::move(columns));
  cte->children[0]->AddChild(std::move(kept.plan));
}

}  // namespace carbon::engine::duck
