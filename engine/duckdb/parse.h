#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/json.h"
#include "engine/lake/name.h"

/// DuckDB's own parser.
namespace carbon::engine::duck {

enum class Verb : std::uint8_t { read, write, create_table, alter_table };

struct Parsed {
  Verb verb = Verb::read;
  /// What an INSERT, CREATE or ALTER is about. The parser keeps no position for it.
  Name target;
  bool is_conditional = false;         ///< by IF [NOT] EXISTS
  bool adds_computed_default = false;  ///< which DuckDB would do in three statements
  bool has_open_pivot = false;         ///< one without IN
  bool replaces = false;               ///< by OR REPLACE
  std::string_view command;            ///< `delete`, `update` or `merge`, if it is one of those
  bool only_explains = false;          ///< by an EXPLAIN without ANALYZE
  bool shows_plan = false;             ///< by any EXPLAIN
  /// Every expression, table and query in the statement, as DuckDB serializes them. A write's are an object with
  /// `cte_map`, `target` if that is a table reference, and `parts`.
  json::Value tree;
};

/// Fails with bad_request unless the text is one statement, of a kind that Carbon has DuckDB run, but with forbidden
/// for a kind that leads out of the box. The message of a syntax error is DuckDB's JSON.
Result<Parsed> parse(const std::string& sql);

/// With plain spaces for Unicode's others outside quotes, as the parser would see it. Positions refer to this text.
std::string with_plain_spaces(const std::string& sql);
/// Where each token starts. Comments are none.
std::vector<std::size_t> token_starts(const std::string& sql);

}  // namespace carbon::engine::duck
