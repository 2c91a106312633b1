#pragma once

#include <functional>

#include "database/database.h"

namespace carbon::database {

struct TableShape {
  std::string name;
  std::vector<std::string> columns;
  std::vector<std::size_t> key;  ///< positions in `columns`
};

/// The tables that make up a catalog, in order of name, under the schema of that number. Those that mean something only
/// where they are, as leases do, are left out. Fails for a schema that this binary does not know.
Result<std::vector<TableShape>> shapes_of(std::size_t schema);

/// Passes every row to `take`, some at a time, in the order of its table's key.
Result<void> read_all(Transaction& from, const TableShape& table, const std::function<Result<void>(const Rows&)>& take);
Result<void> insert_all(Transaction& to, const TableShape& table, const Rows& rows);

}  // namespace carbon::database
