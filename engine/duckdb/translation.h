#pragma once

#include "engine/duckdb/box.h"
#include "engine/duckdb/text.h"
#include "engine/lake/catalog_client.h"

namespace carbon::engine::duck {

/// A user's statement as DuckDB is given it: each parameter has a number and a type, and each table its whole name in
/// the attached catalog, where a namespace of any depth is one schema.
class Translation {
 public:
  /// Resolves the statement's names, and puts each view's query in its place. Fails unless the result is inside the
  /// box: see inspect(). It names nothing outside the attached catalog.
  static Result<Translation> of(const sql::Query& query, lake::CatalogClient& catalog);

  // As Parsed has them, but that the target has its whole name.
  Verb verb = Verb::read;
  Name target;
  bool is_conditional = false;
  std::string_view command;
  bool only_explains = false;

  std::string sql;                                 ///< for the verbs that DuckDB runs
  std::vector<std::optional<std::string>> values;  ///< of `$1` and so on
  lake::Objects objects;                           ///< under each name that it reads or writes, all at one moment
  std::set<std::string> shadowed_words;            ///< see Contents
  std::optional<Show> show;                        ///< if set, there is nothing to run

  /// One of DuckDB's errors about `sql`, as the user should see it.
  Error explain(const Error& error) const;

 private:
  explicit Translation(const std::string& typed) : typed_(with_plain_spaces(typed)) {}

  Result<void> translate(const sql::Query& query, lake::CatalogClient& catalog);
  Result<void> qualify(const sql::Query& query, const Parsed& parsed, const Contents& contents,
                       lake::CatalogClient& catalog);
  void number_parameters(const std::vector<sql::Parameter>& parameters);

  Text typed_;
  std::optional<Text> numbered_;
  std::optional<std::string> unbound_marker_;
};

}  // namespace carbon::engine::duck
