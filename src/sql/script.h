#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "sql/dialect.h"

namespace carbon::sql {

/// Text cut at the semicolons that are outside quotes and comments. Pieces with only comments are left out.
struct Script {
  struct Piece {
    std::string text;
    std::size_t line = 1;
    std::size_t start = 0;
  };

  std::vector<Piece> statements;
  Piece rest;  ///< what follows the last semicolon

  /// For a text that is complete.
  std::vector<Piece> all() &&;
};

/// A `BEGIN ATOMIC` block stays whole, up to the END that follows a semicolon.
Script split_script(std::string_view text, const Dialect& dialect);

}  // namespace carbon::sql
