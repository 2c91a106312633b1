#pragma once

#include "engine/duckdb/statement.h"
// After it:
#include <duckdb/catalog/catalog_entry/table_catalog_entry.hpp>

namespace carbon::engine::duck {

/// The entry of a table that the statement has resolved, at the version that an `AT` names. Null if the statement has
/// not asked for the name, and raises if there is no such table.
duckdb::TableCatalogEntry* find_table_entry(Statement& statement, duckdb::SchemaCatalogEntry& schema,
                                            const duckdb::EntryLookupInfo& wanted);

/// The table's whole name. A namespace of any depth is one schema, with dots between its levels.
Name name_in(const duckdb::SchemaCatalogEntry& schema, const duckdb::Identifier& table);

/// Raises if it is not the table's current version.
const std::shared_ptr<Source>& target_of(const duckdb::TableCatalogEntry& entry);

}  // namespace carbon::engine::duck
