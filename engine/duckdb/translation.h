#pragma once

#include "engine/duckdb/box.h"
#include "engine/duckdb/catalog_client.h"
#include "engine/duckdb/text.h"

namespace carbon::engine::duck {

/// A user's statement as DuckDB is given it: each parameter has a number and a type, and each table its whole name in
/// the attached catalog, where a namespace of any depth is one schema.
class Translation {
 public:
  /// With `views`, every table's name is first tried as a view's, whose query then takes its place. Fails unless the
  /// result is inside the box: see inspect(). It names nothing outside the attached catalog.
  static Result<Translation> of(const sql::Query& query, const CatalogClient* views);

  std::string sql;
  std::vector<std::optional<std::string>> values;  ///< of `$1` and so on
  std::vector<Name> names;                         ///< of its tables, or its schema
  bool writes = false;
  std::optional<Show> show;  ///< if set, there is nothing to run

  /// One of DuckDB's errors about `sql`, as the user should see it.
  Error explain(const Error& error) const;

 private:
  explicit Translation(const std::string& typed) : typed_(with_plain_spaces(typed)) {}

  Result<void> translate(const sql::Query& query, const CatalogClient* views);
  void number_parameters(const std::vector<sql::Parameter>& parameters);

  Text typed_;
  std::optional<Text> numbered_;
  std::optional<std::string> unbound_marker_;
};

}  // namespace carbon::engine::duck
