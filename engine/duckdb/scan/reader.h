#pragma once

#include "engine/duckdb/scan/columns.h"

namespace carbon::engine::duck {

/// Makes DuckDB's reader of Parquet files give a source's rows: it maps columns by id, and applies the deletes.
duckdb::unique_ptr<duckdb::MultiFileReader> reader_of(std::shared_ptr<Selection> selection, bool prunes);

/// Throws the failure again, with the file's name if it may be the file's fault. The Parquet reader gives none.
/// With `may_quote_hidden` any doubt counts, since an error that names a file is withheld from a restricted caller.
[[noreturn]] void blame_file(const std::string& path, const std::exception& failure, bool may_quote_hidden);

}  // namespace carbon::engine::duck
