#pragma once

#include <map>

#include "engine/duckdb/parse.h"

namespace carbon::engine::duck {

/// DuckDB remembers schemas and tables whatever their letter case, and takes the first spelling for all later ones. To
/// the catalog they are different objects.
class Spellings {
 public:
  /// Adds a name, and those that it lies in. Gives the earlier spelling if one of them has had another.
  std::optional<std::string> add(const Name& name);

 private:
  std::map<Name, std::string> known_;  ///< by the name in lower case
};

}  // namespace carbon::engine::duck
