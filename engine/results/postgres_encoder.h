#pragma once

#include "engine/results/encoder.h"
#include "sql/pg_types.h"

namespace carbon::engine {

/// Says which type its values, or its list's items, are to have: `uuid` or `json` for text, or `oid` for a number.
std::shared_ptr<arrow::Field> with_postgres_type(const arrow::Field& field, sql::Pg type);

/// Each a PgColumn. A list of plain values is an array, any other nested value is JSON, and nanoseconds are text.
json::Array postgres_columns(const arrow::Schema& schema);

/// Its chunks are DataRow messages, with binary values.
std::unique_ptr<Encoder> make_postgres_encoder(const arrow::Schema& schema);

}  // namespace carbon::engine
