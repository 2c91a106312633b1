#pragma once

#include "engine/duckdb/prelude.h"
// After it:
#include <duckdb/common/types/data_chunk.hpp>

#include "iceberg/write/metrics.h"

namespace carbon::engine::duck {

/// Adds rows to the metrics of their fields outside lists and maps. Raises if a value is one that its field cannot
/// hold, at any depth: a null where one is required, or the wrong number of bytes.
void measure(duckdb::DataChunk& rows, std::span<const iceberg::Field> fields, iceberg::FileMetrics& metrics);

}  // namespace carbon::engine::duck
