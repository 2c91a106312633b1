#pragma once

#include "engine/duckdb/scan/columns.h"

namespace carbon::engine::duck {

/// Makes DuckDB's reader of Parquet files give a source's rows: it maps columns by id, and applies the deletes.
duckdb::unique_ptr<duckdb::MultiFileReader> reader_of(std::shared_ptr<Selection> selection, bool prunes);

}  // namespace carbon::engine::duck
