#include "engine/duckdb/parser.h"

#include <duckdb/parser/parsed_data/alter_table_info.hpp>
#include <duckdb/parser/parser.hpp>
#include <duckdb/parser/statement/alter_statement.hpp>
#include <duckdb/parser/statement/create_statement.hpp>
#include <duckdb/parser/statement/multi_statement.hpp>

#include "engine/duckdb/raise.h"

namespace carbon::engine::duck {
namespace {

template <class Info>
Info* change_in(duckdb::SQLStatement& statement) {
  auto* alter = dynamic_cast<duckdb::AlterStatement*>(&statement);
  return alter != nullptr ? dynamic_cast<Info*>(alter->info.get()) : nullptr;
}

/// DuckDB makes two statements of an ADD COLUMN with NOT NULL, which Iceberg does in one commit.
duckdb::unique_ptr<duckdb::SQLStatement> as_one_statement(duckdb::unique_ptr<duckdb::SQLStatement> statement) {
  auto* several = dynamic_cast<duckdb::MultiStatement*>(statement.get());
  if (several == nullptr || several->statements.size() != 2) return statement;
  auto* added = change_in<duckdb::AddColumnInfo>(*several->statements[0]);
  if (added == nullptr || change_in<duckdb::SetNotNullInfo>(*several->statements[1]) == nullptr) return statement;
  added->add_column_constraints.add_not_null = true;
  return std::move(several->statements[0]);
}

}  // namespace

duckdb::unique_ptr<duckdb::SQLStatement> statement_in(const std::string& sql, Tilde tilde) {
  duckdb::ParserOptions options = duckdb::ParserOptions::Builtin();
  if (tilde == Tilde::matches_whole) options.regex_match_operator_semantics = duckdb::RegexMatchOperatorSemantics::FULL;
  duckdb::Parser parser(options);
  parser.ParseQuery(sql);
  if (parser.statements.size() != 1)
    raise(bad_request("A request takes one statement, and this has {}", parser.statements.size()));
  return as_one_statement(std::move(parser.statements.front()));
}

const duckdb::CreateTypeInfo* pivot_values_in(const duckdb::SQLStatement& statement) {
  const auto* create = dynamic_cast<const duckdb::CreateStatement*>(&statement);
  const auto* type = create != nullptr ? dynamic_cast<const duckdb::CreateTypeInfo*>(create->info.get()) : nullptr;
  return type != nullptr && type->temporary && type->query ? type : nullptr;
}

}  // namespace carbon::engine::duck
