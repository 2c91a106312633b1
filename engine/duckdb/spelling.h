#pragma once

#include <map>
#include <optional>

#include "engine/duckdb/rewriting.h"

namespace carbon::engine::duck {

/// Forms of Spark's and Databricks' that DuckDB's parser would refuse, put in DuckDB's words.

/// A request's statements. Those of a block, or of an ADD COLUMNS, commit together.
struct Request {
  std::vector<Rewriting> statements;
  bool is_block = false;
};
Result<Request> split_request(const Rewriting& typed, sql::Purpose purpose);

/// Those that a CREATE TABLE or an ADD COLUMN gives.
struct Comments {
  std::optional<std::string> of_table;
  std::map<std::string, std::string> of_columns;
};

/// Backticks, VERSION AS OF and TIMESTAMP AS OF, anywhere.
Rewriting with_duckdb_names(const Rewriting& statement);
/// The clauses of a CREATE TABLE, an ALTER TABLE, a DESCRIBE and a SHOW COLUMNS. It takes the comments out.
Result<Rewriting> with_duckdb_clauses(const Rewriting& statement, Comments& comments);

/// A MERGE whose `UPDATE SET *` and `INSERT *` take columns by name; nothing if it has none of those.
std::optional<Rewriting> with_stars_by_name(const Rewriting& statement);

/// Takes an EXPLAIN and a WITH.
void skip_preamble(sql::Reader& reader);
/// Takes the next token, or all up to and with the bracket that closes it.
void skip_item(sql::Reader& reader);
/// Takes all that is left but final semicolons, and gives where that ends.
std::size_t skip_to_end(sql::Reader& reader);

}  // namespace carbon::engine::duck
