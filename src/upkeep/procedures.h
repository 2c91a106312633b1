#pragma once

#include "sql/engines.h"
#include "state/names.h"

namespace carbon::upkeep {

/// Upkeep's statements. For Spark they call Iceberg's procedures, where the name stands in a literal, so `table` must
/// be a name that is made of ids, as OpenTable::name() gives it.

/// As a policy has it done.
std::string compaction_sql(const sql::Engine& engine, const catalog::TableName& table, std::int64_t min_input_files,
                           std::int64_t small_below_bytes);
std::string manifest_rewrite_sql(const sql::Engine& engine, const catalog::TableName& table);
/// What OPTIMIZE is on Spark: one commit, which takes every small file and delete, or with `is_full` every file.
std::string spark_optimize_sql(const catalog::TableName& table, bool is_full, bool is_sorted);
/// For the embedded engine.
std::string repair_sql(const catalog::TableName& table);

}  // namespace carbon::upkeep
