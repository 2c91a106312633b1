#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/function/table_function.hpp>

#include "engine/duckdb/scan/source.h"

namespace carbon::engine::duck {

/// DuckDB finds it by its name when it copies a plan. The box keeps users from calling it.
void add_scan_function(Connection& connection);

/// The function that reads a source in the current statement, and what it is bound to.
duckdb::TableFunction bind_scan(duckdb::ClientContext& context, const std::shared_ptr<Source>& source,
                                duckdb::unique_ptr<duckdb::FunctionData>& bound);

/// Null unless it is a scan of an Iceberg table.
const Source* source_scanned_by(const duckdb::LogicalGet& get);

/// Reads some columns of a source on this thread. It can be called while a query runs.
void read_source(duckdb::ClientContext& context, const std::shared_ptr<Source>& source,
                 duckdb::vector<duckdb::column_t> columns, const std::function<void(duckdb::DataChunk&)>& visit);

/// Reads some columns of one of the source's files  in the same way, with no delete applied.
void read_file(duckdb::ClientContext& context, const Source& source, const iceberg::TableFile& file,
               std::vector<iceberg::Field> fields, const std::function<void(duckdb::DataChunk&)>& visit);

}  // namespace carbon::engine::duck
