#pragma once

#include "engine/duckdb/box.h"
#include "engine/duckdb/names.h"
#include "engine/duckdb/text.h"
#include "sql/protocol.h"

namespace carbon::engine::duck {

/// A user's statement as DuckDB is given it: each parameter has a number and a type, and each table its whole name in
/// the attached catalog, where a namespace of any depth is one schema.
class Translation {
 public:
  /// Resolves the statement's names, and puts each view's query in its place. Fails unless the result is inside the
  /// box: see inspect(). It names nothing outside the attached catalog. Of `query` it takes all but the text.
  static Result<Translation> of(const Rewriting& statement, const sql::Query& query, Names& names);

  // As Parsed has them, but that the target has its whole name, and that an UPDATE, DELETE or MERGE has one too.
  Verb verb = Verb::read;
  Name target;
  bool is_conditional = false;
  bool replaces = false;
  std::string_view command;
  bool only_explains = false;
  bool shows_plan = false;
  bool has_describe = false;
  bool has_open_pivot = false;

  const std::string& sql() const { return rewriting_.text(); }
  std::vector<std::optional<std::string>> values;  ///< of `$1` and so on
  std::vector<std::string> parameter_names;        ///< of the same
  std::set<std::string> shadowed_words;            ///< see Contents

  /// One of DuckDB's errors about sql(), as the user should see it.
  Error explain(const Error& error) const;

 private:
  explicit Translation(Rewriting statement) : rewriting_(std::move(statement)) {}

  Result<void> translate(const sql::Query& query, Names& names);

  Rewriting rewriting_;  ///< as far as it has got, and so what a failure's position is in
};

/// As DuckDB is given a table's name.
std::string table_text(const Name& name);
/// Whether it is a connection's, or the system's.
bool is_foreign(const Name& name, const sql::Query& query);
Failure read_only(const Name& name);

}  // namespace carbon::engine::duck
