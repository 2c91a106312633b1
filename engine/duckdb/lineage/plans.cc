#include "engine/duckdb/lineage/plans.h"

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/main/database.hpp>
#include <duckdb/optimizer/optimizer.hpp>
#include <duckdb/optimizer/optimizer_extension.hpp>

#include "engine/duckdb/lineage/tracer.h"
#include "engine/duckdb/raise.h"
#include "engine/duckdb/refresh/kept_rows.h"

namespace carbon::engine::duck {
namespace {

void trace_plan(duckdb::OptimizerExtensionInput& input, duckdb::unique_ptr<duckdb::LogicalOperator>& plan) {
  Statement* statement = Statement::current(input.context);
  if (statement == nullptr || !statement->is_traced || statement->rewritten) return;
  note_plan(*statement, *plan);
  if (statement->refresh != nullptr && !statement->refresh->kept_rows.empty())
    read_kept_rows(input.optimizer.binder, *plan);
}

}  // namespace

void note_plan(Statement& statement, duckdb::LogicalOperator& plan) {
  Trace found = trace(plan);
  if (found.derivation) statement.derivation = std::move(found.derivation);
  statement.pivoted.append_range(found.pivoted);
  statement.exposed = std::move(found.exposed);
  if (!found.reads.empty()) or_raise(statement.transaction.catalog.report(found.reads));
}

void trace_plans(Connection& connection) {
  duckdb::OptimizerExtension extension;
  extension.pre_optimize_function = trace_plan;
  duckdb::OptimizerExtension::Register(connection.database().config, extension);
}

access::Derivation derivation_of(const Statement& statement) {
  access::Derivation derivation = statement.derivation.value_or({});
  derivation.names = statement.pivoted;  // of any write, since UNPIVOT and DESCRIBE make values of names again
  for (const access::Origin& origin : derivation.names) {
    if (!std::ranges::contains(derivation.sources, origin.table, &access::Derivation::Source::table))
      derivation.sources.push_back({.table = origin.table});  // a DESCRIBE leaves it out of the plan
  }
  derivation.replaces = statement.replaced != nullptr;
  for (const ObjectId table : statement.described) derivation.sources.push_back({.table = table, .is_opaque = true});
  return derivation;
}

access::Derivation copy_of(const ForeignTable& table, const Statement& statement) {
  access::Derivation derivation{.sources = {{.table = table.id.value()}}, .replaces = statement.replaced != nullptr};
  for (const iceberg::Field& field : table.schema.fields) {
    if (!std::ranges::contains(statement.write->target->fields, field.name, &iceberg::Field::name)) continue;
    derivation.columns.push_back({field.name, {{*table.id, field.id, field.name, true}}});
    derivation.sources.front().keys.emplace_back(field.id, field.name);
  }
  return derivation;
}

}  // namespace carbon::engine::duck
