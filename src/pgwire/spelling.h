#pragma once

#include <span>

#include "pgwire/parameters.h"
#include "sql/edits.h"

namespace carbon::pgwire {

/// A client's statement in its engine's words. Only what drivers and tools write on their own is changed: parameters,
/// the prefix `pg_catalog`, names of types, literals of bytes and arrays, and for Spark the quotes.
struct Spelling {
  enum class Reads : bool { tables, pg_catalog };
  /// `values` are those of `$1` and so on.
  static Result<Spelling> of(std::string_view text, std::span<const Value> values, const sql::Dialect& dialect, Reads reads);

  std::string text;
  std::vector<sql::Parameter> parameters;
  sql::Edits edits;
};

/// All of a text's, cut by PostgreSQL's rules. The last is the end.
std::vector<sql::Token> tokens_of(std::string_view text);
/// 0 unless it is a `$1` or the like.
std::size_t parameter_number(const sql::Token& token);
/// What the SQL door calls it.
std::string parameter_name(std::size_t number);

}  // namespace carbon::pgwire
