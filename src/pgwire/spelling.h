#pragma once

#include <span>

#include "pgwire/parameters.h"
#include "sql/edits.h"

namespace carbon::pgwire {

/// A client's statement in its engine's words. Only what drivers and tools write on their own is changed: parameters,
/// the prefix `pg_catalog`, names of types, literals of bytes and arrays, formats of times, and for Spark the quotes.
struct Spelling {
  struct Request {
    std::string_view text;
    std::span<const Value> values;  ///< of `$1` and so on
    const sql::Dialect& dialect;
    bool is_catalog = false;
    std::string_view database;  ///< is taken off the front of a table's name, unless it is empty
    /// A text such as '\x00ff' is bytes only where its place asks for those. Without this, each becomes a parameter,
    /// and the spelling `is_probe`: describing it gives them.
    const std::vector<sql::PgColumn>* places = nullptr;
  };
  static Result<Spelling> of(const Request& request);

  std::string text;
  std::vector<sql::Parameter> parameters;
  sql::Edits edits;
  bool is_probe = false;
};

/// All of a text's, cut by PostgreSQL's rules. The last is the end.
std::vector<sql::Token> tokens_of(std::string_view text);
/// Those that a client has declared, and one for each further `$1` or the like: 0, unless it is cast to an array.
Result<std::vector<std::int32_t>> parameter_types(std::string_view text, std::vector<std::int32_t> declared);
/// What the SQL door calls it.
std::string parameter_name(std::size_t number);

}  // namespace carbon::pgwire
