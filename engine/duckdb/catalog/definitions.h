#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/parser/parsed_data/create_table_info.hpp>
#include <duckdb/parser/result_modifier.hpp>

#include "iceberg/evolution.h"
#include "iceberg/table_creation.h"

/// The parts of a CREATE or an ALTER as Iceberg has them. Failures are raised.
namespace carbon::engine::duck {

using ParsedPtr = duckdb::unique_ptr<duckdb::ParsedExpression>;

iceberg::CreateTable creation_of(duckdb::ClientContext& context, const duckdb::CreateTableInfo& table);

/// With its default for rows that are written from now on, and no ids.
iceberg::Field field_from(duckdb::ClientContext& context, const duckdb::ColumnDefinition& column);
/// As JSON text; nothing for null.
std::optional<std::string> default_from(duckdb::ClientContext& context, const iceberg::Field& field,
                                        const duckdb::ParsedExpression* expression);
Properties properties_from(duckdb::ClientContext& context, const duckdb::case_insensitive_map_t<ParsedPtr>& options);

/// In any letter case, as DuckDB finds a column. Null if there is none.
iceberg::Field* find_field(std::vector<iceberg::Field>& fields, std::span<const duckdb::Identifier> path);
iceberg::Field& require_field(std::vector<iceberg::Field>& fields, std::span<const duckdb::Identifier> path);

iceberg::PartitionSpec spec_from(const iceberg::TableMetadata& table, const duckdb::vector<ParsedPtr>& keys);
iceberg::SortField sort_field_from(const iceberg::TableMetadata& table, const duckdb::ParsedExpression& key,
                                   duckdb::OrderType direction, duckdb::OrderByNullType nulls);

}  // namespace carbon::engine::duck
