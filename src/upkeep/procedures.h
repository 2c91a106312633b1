#pragma once

#include "state/names.h"

/// The calls of Iceberg's procedures in Spark's SQL. The name stands in a literal, so `table` must be a name that is
/// made of ids, as OpenTable::name() gives it.
namespace carbon::upkeep {

std::string compaction_sql(const catalog::TableName& table, std::int64_t min_input_files,
                           std::int64_t small_below_bytes);
std::string manifest_rewrite_sql(const catalog::TableName& table);

/// For the embedded engine.
std::string repair_sql(const catalog::TableName& table);

}  // namespace carbon::upkeep
