#pragma once

#include "engine/duckdb/connection.h"
#include "engine/duckdb/foreign_client.h"

namespace duckdb {
class LogicalGet;
}

namespace carbon::engine::duck {

/// A table function of a connection, a schema and a table. Only a translation writes it.
inline constexpr std::string_view foreign_function = "carbon_foreign";

/// `client` must outlive the connection.
void add_foreign_function(Connection& connection, ForeignClient& client);

/// Null unless it is a scan of a foreign table, or of a system table.
const ForeignTable* foreign_table_scanned_by(const duckdb::LogicalGet& get);

}  // namespace carbon::engine::duck
