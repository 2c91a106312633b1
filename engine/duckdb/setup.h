#pragma once

#include "engine/duckdb/file_system.h"
#include "engine/duckdb/foreign_client.h"
#include "engine/duckdb/load/inputs.h"

namespace carbon::engine::duck {

/// Starts DuckDB with Carbon's catalog, files and functions, and then locks its settings. It borrows all that it is
/// given.
Result<std::unique_ptr<Connection>> start_duckdb(const sql::SessionSetup& setup, OpenableFiles& files,
                                                 ForeignClient& foreign, Inputs& inputs);

}  // namespace carbon::engine::duck
