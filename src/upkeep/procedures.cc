#include "upkeep/procedures.h"

#include <fmt/format.h>

namespace carbon::upkeep {
namespace {

std::string call_sql(std::string_view procedure, const catalog::TableName& table, std::string_view options) {
  // As one level, since Spark would take the first of two for a catalog if it had one of that name.
  return fmt::format("CALL system.{}(table => '{}.{}'{})", procedure,
                     sql::spark_dialect.quoted(catalog::path_text(table.space)), table.leaf, options);
}

std::string embedded_name(const catalog::TableName& table) {
  return fmt::format("{}.{}", sql::duckdb_dialect.quoted(catalog::path_text(table.space)), table.leaf);
}

}  // namespace

std::string compaction_sql(const sql::Engine& engine, const catalog::TableName& table, std::int64_t min_input_files,
                           std::int64_t small_below_bytes) {
  if (engine.is_embedded) return fmt::format("OPTIMIZE {} MIN FILES {}", embedded_name(table), min_input_files);
  // With partial progress, what is done stays done if the statement runs out of time.
  const std::string options = fmt::format(
      ", options => map('min-input-files', '{0}', 'delete-file-threshold', '{0}', 'partial-progress.enabled', 'true',"
      " 'remove-dangling-deletes', 'true', 'min-file-size-bytes', '{1}')",
      min_input_files, small_below_bytes);
  return call_sql("rewrite_data_files", table, options);
}

std::string manifest_rewrite_sql(const sql::Engine& engine, const catalog::TableName& table) {
  return engine.is_embedded ? fmt::format("OPTIMIZE {} REWRITE MANIFESTS", embedded_name(table))
                            : call_sql("rewrite_manifests", table, "");
}

std::string spark_optimize_sql(const catalog::TableName& table, bool is_full, bool is_sorted) {
  return call_sql(
      "rewrite_data_files", table,
      fmt::format("{}, options => map('min-input-files', '2', 'delete-file-threshold', '1', 'rewrite-all', '{}')",
                  is_sorted ? ", strategy => 'sort'" : "", is_full));
}

std::string repair_sql(const catalog::TableName& table) { return "REPAIR TABLE " + embedded_name(table); }

}  // namespace carbon::upkeep
