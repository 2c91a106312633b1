#pragma once

#include "engine/duckdb/statement.h"
// After it:
#include <duckdb/catalog/catalog_entry/schema_catalog_entry.hpp>
#include <duckdb/parser/parsed_data/create_table_info.hpp>

namespace carbon::engine::duck {

/// Any name has one, whether the namespace is there or not. It lasts as long as the statement.
duckdb::SchemaCatalogEntry& schema_entry_of(Statement& statement, duckdb::Catalog& catalog,
                                            const duckdb::Identifier& name);

/// Reserves the table of a CREATE TABLE AS, or prepares its replacement. Raises already_exists.
std::shared_ptr<Source> stage_table(Statement& statement, const duckdb::SchemaCatalogEntry& schema,
                                    const duckdb::CreateTableInfo& table);

/// For what the box lets no statement ask of DuckDB's catalog.
[[noreturn]] void not_in_catalog();

}  // namespace carbon::engine::duck
