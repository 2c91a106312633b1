#pragma once

#include "sql/reader.h"

namespace carbon::sql {

struct Optimize {
  catalog::TypedName table;
  std::size_t table_position = 0;
  std::size_t table_end = 0;
  bool is_full = false;
  bool of_manifests = false;
  std::optional<std::int64_t> min_files;
  std::optional<std::size_t> condition;  ///< where the WHERE starts, which takes the rest of the text
};

/// What follows the word OPTIMIZE.
Result<Optimize> parse_optimize(Reader& reader);

}  // namespace carbon::sql
