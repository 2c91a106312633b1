#pragma once

#include <set>

#include "engine/duckdb/parse.h"

namespace carbon::engine::duck {

/// A name in a FROM, or the target of an UPDATE, DELETE or MERGE. Those of common table expressions are left out.
struct TableUse {
  Name name;
  std::size_t position = 0;
  bool has_alias = false;
  bool is_target = false;
  bool travels = false;  ///< by an AT
};

struct Contents {
  std::vector<TableUse> tables;

  /// Words for the caller's name that stand in a HAVING or a QUALIFY, and are also an alias in its select list.
  std::set<std::string> shadowed_words;
  bool describes = false;  ///< it has a DESCRIBE or a SUMMARIZE
};

/// Only a translation may call Carbon's own table functions. A load's statements count as one.
enum class Author : bool { user, translation };

/// Holds every node of the tree against the allow-lists of nodes and functions. Fails with forbidden for what could
/// reach out of the box, and else with bad_request. `more_functions` are allowed too.
Result<Contents> inspect(const Parsed& statement, Author author = Author::user,
                         const std::set<std::string>& more_functions = {});

}  // namespace carbon::engine::duck
