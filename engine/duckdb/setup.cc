#include "engine/duckdb/setup.h"

#include "base/text.h"
#include "engine/duckdb/catalog/catalog.h"
#include "engine/duckdb/foreign_scan.h"
#include "engine/duckdb/lineage/plans.h"
#include "engine/duckdb/metadata_tables.h"
#include "engine/duckdb/refresh/terms.h"
#include "engine/duckdb/scan/scan.h"
#include "engine/duckdb/spill.h"
#include "engine/duckdb/text.h"
#include "engine/duckdb/transform_functions.h"
#include "engine/duckdb/user.h"

namespace carbon::engine::duck {

Result<std::unique_ptr<Connection>> start_duckdb(const sql::SessionSetup& setup, OpenableFiles& files,
                                                 ForeignClient& foreign, Inputs& inputs) {
  const Properties settings{{"allow_community_extensions", "false"},
                            {"allow_persistent_secrets", "false"},
                            {"autoinstall_known_extensions", "false"},
                            {"autoload_known_extensions", "false"},
                            {"max_temp_directory_size", fmt::format("{}B", 8 * setup.memory_bytes)},
                            {"memory_limit", fmt::format("{}B", setup.memory_bytes)},
                            {"temp_directory", setup.spill_folder}};
  CARBON_ASSIGN(auto connection, Connection::open(settings));
  bound_spill(*connection, setup);
  add_file_system(*connection, files);
  add_scan_function(*connection);
  add_transform_functions(*connection);
  add_foreign_function(*connection, foreign);
  add_metadata_function(*connection);
  add_inputs(*connection, inputs);
  add_plan_function(*connection);
  trace_plans(*connection);
  CARBON_TRY(set_user(*connection, setup.user));
  CARBON_TRY(attach_catalog(*connection));
  const std::vector<std::string> script{
      "SET errors_as_json = true", "SET GLOBAL TimeZone = 'UTC'", "SET GLOBAL parquet_metadata_cache = true",
      // These keep the meaning that statements have on Carbon, where DuckDB's own default is another.
      "SET lambda_syntax = 'ENABLE_SINGLE_ARROW'", "SET error_on_division_by_zero = false",
      fmt::format("SET allowed_directories = [{}, {}, {}, {}, {}]", quoted_text(concat("s3://", setup.bucket, "/")),
                  quoted_text(concat("s3a://", setup.bucket, "/")), quoted_text(concat("s3n://", setup.bucket, "/")),
                  quoted_text(setup.spill_folder), quoted_text(input_scheme)),
      "SET allowed_configs = ['TimeZone']", "SET enable_external_access = false", "SET lock_configuration = true"};
  for (const std::string& statement : script) CARBON_TRY(connection->run(statement));
  return connection;
}

}  // namespace carbon::engine::duck
