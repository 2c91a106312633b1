#pragma once

#include "engine/duckdb/scan/source.h"
// After it:
#include <duckdb/storage/statistics/base_statistics.hpp>

namespace carbon::engine::duck {

/// The range of a column in these files, by their manifests, from which DuckDB chooses its joins and narrows its types.
/// Null unless it holds whole numbers, decimals or dates, and each file has its bounds.
duckdb::unique_ptr<duckdb::BaseStatistics> statistics_of(const iceberg::Field& field,
                                                         std::span<const iceberg::TaskPtr> tasks);

}  // namespace carbon::engine::duck
