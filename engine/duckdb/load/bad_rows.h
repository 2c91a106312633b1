#pragma once

#include "engine/duckdb/load/columns.h"

namespace carbon::engine::duck {

struct BadRow {
  std::string file;
  std::int64_t line = 0;  ///< in a file without lines, its number among the rows
  bool is_line = true;
  json::Text column;
  json::Nullable<std::string> value;
  std::string reason;
  json::Nullable<std::string> text;  ///< of the whole row

  /// As in `a.csv, line 7, column amount: …`.
  std::string words() const;
};

/// Whether it has nothing but spaces and delimiters, and so is an empty row.
bool is_empty(const Reject& reject, char delimiter);

/// A file's first bad rows, `most` at most. Fails with bad_request for one that cannot be set aside, since it shows
/// that other rows are misread too.
Result<std::vector<BadRow>> find_bad_rows(const Readers& readers, const Layout& layout, const LoadColumns& columns,
                                          Extent extent, std::size_t most);

}  // namespace carbon::engine::duck
