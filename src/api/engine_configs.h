#pragma once

#include <filesystem>
#include <optional>
#include <string>

/// What to give each engine so that it reaches a tenant. None of these texts holds the secret: each reads it from the
/// environment or a file when the engine starts.
namespace carbon::api {

struct SecretSource {
  std::optional<std::filesystem::path> file;  ///< preferred, where the engine can read one
  std::string variable;
};

struct EngineTarget {
  std::string url;
  std::string warehouse;
  std::string client_id;
  SecretSource secret;
  std::string pg_address;  ///< `HOST:PORT`; empty if PostgreSQL's protocol is off
};

/// Python that leaves the catalog in `catalog`.
std::string pyiceberg_config(const EngineTarget& target);
/// A shell command that starts `spark-sql`.
std::string spark_config(const EngineTarget& target);
/// SQL. Only DuckDB's command line can read a variable; elsewhere the secret must be in a file.
std::string duckdb_config(const EngineTarget& target);
/// The file `etc/catalog/carbon.properties`.
std::string trino_config(const EngineTarget& target);
/// A shell command that starts psql, and in comments what any other tool for PostgreSQL asks for.
std::string postgres_config(const EngineTarget& target);
/// Python that leaves a connection of Carbon's own package in `db`.
std::string python_config(const EngineTarget& target);
/// The file `profiles.yml`.
std::string dbt_config(const EngineTarget& target);

/// With the URL's host, if it has none of its own.
std::string whole_pg_address(const std::string& address, std::string_view url);

}  // namespace carbon::api
