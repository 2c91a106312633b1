#pragma once

#include "engine/duckdb/parse.h"
#include "sql/protocol.h"

namespace carbon::engine::duck {

struct View {
  std::string sql;
  Name space;  ///< of the tables that it names without one
  std::vector<std::string> columns;
};

/// The calls of the Iceberg API that DuckDB does not make, or makes once and remembers.
class CatalogClient {
 public:
  explicit CatalogClient(const sql::SessionSetup& setup) : setup_(setup) {}

  /// Nothing if the caller sees no such view.
  Result<std::optional<View>> find_view(const Name& name) const;
  Result<bool> has_namespace(const Name& space) const;
  /// Tables and views, in order.
  Result<std::vector<std::string>> names_in(const Name& space) const;
  /// All below it, each with dots between its levels.
  Result<std::vector<std::string>> namespaces(const Name& below = {}) const;

 private:
  Result<json::Value> get(const std::string& path) const;

  const sql::SessionSetup& setup_;
};

}  // namespace carbon::engine::duck
