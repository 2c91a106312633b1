#pragma once

#include <cstdint>
#include <filesystem>
#include <string>

#include "base/limits.h"

namespace carbon::sql {

/// All but the last two are settings, under these names.
struct Options {
  std::string engine_program;
  std::string spark_url;
  std::int64_t duckdb_memory_bytes = 1024 * mib;
  bool duckdb_confinement = true;
  std::size_t duckdb_sessions = 64;
  std::size_t spark_sessions = 64;
  std::int64_t session_idle_seconds = 1800;
  std::size_t max_running_statements = 16;
  std::size_t max_tenant_running_statements = 4;
  std::int64_t max_tenant_statements = 100;
  std::int64_t max_tenant_result_bytes = 4096 * mib;
  std::int64_t statement_seconds = 3600;
  std::int64_t result_seconds = 3600;
  std::int64_t history_seconds = 30LL * 24 * 3600;
  std::filesystem::path spill_folder;     ///< this process's alone
  std::uint64_t spill_reserve_bytes = 0;  ///< of its disk, which no engine takes
};

}  // namespace carbon::sql
