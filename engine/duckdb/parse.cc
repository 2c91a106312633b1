#include "engine/duckdb/parse.h"

#include "engine/duckdb/tree.h"
// After it:
#include <duckdb/common/error_data.hpp>
#include <duckdb/parser/parsed_data/alter_table_info.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/parser/parsed_data/create_type_info.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/query_node/delete_query_node.hpp>
#include <duckdb/parser/query_node/insert_query_node.hpp>
#include <duckdb/parser/query_node/merge_query_node.hpp>
#include <duckdb/parser/query_node/update_query_node.hpp>
#include <duckdb/parser/statement/alter_statement.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/delete_statement.hpp>
#include <duckdb/parser/statement/explain_statement.hpp>
#include <duckdb/parser/statement/insert_statement.hpp>
#include <duckdb/parser/statement/merge_into_statement.hpp>
#include <duckdb/parser/statement/multi_statement.hpp>
#include <duckdb/parser/statement/update_statement.hpp>

#include <ranges>

#include "engine/duckdb/parser.h"

namespace carbon::engine::duck {
namespace {

using duckdb::CatalogType;
using duckdb::StatementType;

/// Gathers the parts of a write.
class Parts {
 public:
  template <class Node>
  Parts& add(const duckdb::unique_ptr<Node>& node) {
    if (node) parts_.push_back(serialized(*node));
    return *this;
  }

  template <class Node>
  Parts& add(const duckdb::vector<Node>& nodes) {
    for (const Node& node : nodes) add(node);
    return *this;
  }

  Parts& add(const duckdb::unique_ptr<duckdb::UpdateSetInfo>& set) {
    return set ? add(set->condition).add(set->expressions) : *this;
  }

  Parsed of_write(const duckdb::CommonTableExpressionMap& ctes, const duckdb::TableRef* target,
                  std::string_view command = "") const {
    return {.verb = Verb::write,
            .command = command,
            .tree = json::Object{{"cte_map", serialized(ctes)},
                                 {"target", target != nullptr ? serialized(*target) : json::Value()},
                                 {"parts", parts_}}};
  }

  Parsed of_named(Verb verb, const duckdb::QualifiedName& name, bool is_conditional,
                  const duckdb::CommonTableExpressionMap& ctes = {}) const {
    Parsed parsed = of_write(ctes, nullptr);
    parsed.verb = verb;
    parsed.target = duckdb::IdentifiersToStrings(name.Path());
    std::erase(parsed.target, "");
    parsed.is_conditional = is_conditional;
    return parsed;
  }

 private:
  json::Array parts_;
};

Failure not_run(std::string_view what) { return forbidden("{} is not allowed in Carbon's SQL", what); }

Failure lacks(std::string_view what) { return bad_request("Carbon's SQL has no {}", what); }

Failure no_constraint() {
  return bad_request("An Iceberg table has no constraint but NOT NULL; `carbon check add` watches keys and values");
}

bool if_exists(duckdb::OnEntryNotFound missing) { return missing == duckdb::OnEntryNotFound::RETURN_NULL; }

Result<Parsed> read_write(const duckdb::InsertQueryNode& insert) {
  if (insert.on_conflict_info) return bad_request("An Iceberg table has no keys for ON CONFLICT; use MERGE");
  return Parts().add(insert.select_statement).of_named(Verb::write, insert.qualified_name, false, insert.cte_map);
}

Result<Parsed> read_write(const duckdb::UpdateQueryNode& update) {
  return Parts().add(update.from_table).add(update.set_info).of_write(update.cte_map, update.table.get(), "update");
}

Result<Parsed> read_write(const duckdb::DeleteQueryNode& erase) {
  return Parts().add(erase.condition).add(erase.using_clauses).of_write(erase.cte_map, erase.table.get(), "delete");
}

Result<Parsed> read_write(const duckdb::MergeQueryNode& merge) {
  Parts parts;
  parts.add(merge.source).add(merge.join_condition);
  for (const auto& action : merge.actions | std::views::values | std::views::join) {
    parts.add(action->condition).add(action->update_info).add(action->expressions);
  }
  return parts.of_write(merge.cte_map, merge.target.get(), "merge");
}

template <class Statement>
Result<Parsed> read_write(const duckdb::SQLStatement& statement) {
  const auto& node = *statement.Cast<Statement>().node;
  if (!node.returning_list.empty())
    return bad_request(
        "A write gives the number of its rows, and takes no RETURNING; add a SELECT to it in a BEGIN ATOMIC block");
  return read_write(node);
}

Result<Parsed> read_create(const duckdb::CreateStatement& create) {
  const duckdb::CreateInfo& info = *create.info;
  if (info.type == CatalogType::SECRET_ENTRY) return not_run("A secret");
  if (info.temporary) return lacks("temporary objects");
  if (info.type != CatalogType::TABLE_ENTRY)
    return bad_request("Carbon's SQL creates tables, views and schemas, and explains only the first");
  for (const auto& constraint : static_cast<const duckdb::CreateTableInfo&>(info).constraints) {
    // DuckDB would take it, and not hold to it.
    if (constraint->type != duckdb::ConstraintType::NOT_NULL) return no_constraint();
  }
  const bool if_absent = info.on_conflict == duckdb::OnCreateConflict::IGNORE_ON_CONFLICT;
  Parsed parsed = Parts().add(create.info).of_named(Verb::create_table, info.GetQualifiedName(), if_absent);
  parsed.replaces = info.on_conflict == duckdb::OnCreateConflict::REPLACE_ON_CONFLICT;
  return parsed;
}

Result<Parsed> read_alter(const duckdb::AlterStatement& alter) {
  const duckdb::AlterInfo& info = *alter.info;
  if (info.type != duckdb::AlterType::ALTER_TABLE)
    return bad_request("ALTER changes a table, or renames a view; to change a view, use CREATE OR REPLACE VIEW");
  if (info.Cast<duckdb::AlterTableInfo>().alter_table_type == duckdb::AlterTableType::ADD_CONSTRAINT)
    return no_constraint();
  return Parts().add(alter.info).of_named(Verb::alter_table, info.GetQualifiedName(), if_exists(info.if_not_found));
}

Result<Parsed> read_statement(const duckdb::SQLStatement& statement);

/// A PIVOT without IN is a query for each of its columns' values, and then the statement itself.
Result<Parsed> read_several(const duckdb::MultiStatement& several) {
  CARBON_ASSIGN(Parsed parsed, read_statement(*several.statements.back()));
  json::Array trees;
  for (const auto& each : several.statements | std::views::take(several.statements.size() - 1)) {
    const duckdb::CreateTypeInfo* values = pivot_values_in(*each);
    if (values != nullptr) trees.push_back(serialized(values->query->Cast<duckdb::SelectStatement>()));
    (values != nullptr ? parsed.has_open_pivot : parsed.adds_computed_default) = true;
  }
  trees.push_back(std::move(parsed.tree));
  parsed.tree = std::move(trees);
  return parsed;
}

Result<Parsed> read_statement(const duckdb::SQLStatement& statement) {
  switch (statement.type) {
    case StatementType::SELECT_STATEMENT: return Parsed{.tree = serialized(statement.Cast<duckdb::SelectStatement>())};
    case StatementType::INSERT_STATEMENT: return read_write<duckdb::InsertStatement>(statement);
    case StatementType::UPDATE_STATEMENT: return read_write<duckdb::UpdateStatement>(statement);
    case StatementType::DELETE_STATEMENT: return read_write<duckdb::DeleteStatement>(statement);
    case StatementType::MERGE_INTO_STATEMENT: return read_write<duckdb::MergeIntoStatement>(statement);
    case StatementType::CREATE_STATEMENT: return read_create(statement.Cast<duckdb::CreateStatement>());
    case StatementType::DROP_STATEMENT:
      return bad_request("DROP takes a table, a view or a schema, and cannot be explained");
    case StatementType::ALTER_STATEMENT: return read_alter(statement.Cast<duckdb::AlterStatement>());
    case StatementType::EXPLAIN_STATEMENT: {
      const auto& explain = statement.Cast<duckdb::ExplainStatement>();
      CARBON_ASSIGN(Parsed explained, read_statement(*explain.stmt));
      explained.only_explains = explain.explain_type != duckdb::ExplainType::EXPLAIN_ANALYZE;
      explained.shows_plan = true;
      return explained;
    }
    case StatementType::MULTI_STATEMENT: return read_several(statement.Cast<duckdb::MultiStatement>());
    case StatementType::PREPARE_STATEMENT:
    case StatementType::EXECUTE_STATEMENT:
      return lacks("prepared statements; write :name, and give the request parameters");
    case StatementType::TRANSACTION_STATEMENT:
    case StatementType::VACUUM_STATEMENT:
      return lacks("statement of the kind " + duckdb::StatementTypeToString(statement.type));
    default: return not_run("A statement of the kind " + duckdb::StatementTypeToString(statement.type));
  }
}

}  // namespace

Result<Parsed> parse(const std::string& sql) {
  try {
    return read_statement(*statement_in(sql));
  } catch (const duckdb::Exception& exception) {
    return bad_request("{}", exception.what());
  }
}

std::string with_plain_spaces(const std::string& sql) {
  std::string plain;
  return duckdb::Parser::StripUnicodeSpaces(sql, plain) ? plain : sql;
}

std::vector<std::size_t> token_starts(const std::string& sql) {
  std::vector<std::size_t> starts;
  for (const duckdb::SimplifiedToken& token : duckdb::Parser::Tokenize(sql)) {
    if (token.type != duckdb::SimplifiedTokenType::SIMPLIFIED_TOKEN_COMMENT) starts.push_back(token.start);
  }
  return starts;
}

}  // namespace carbon::engine::duck
