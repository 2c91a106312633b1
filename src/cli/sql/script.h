#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace carbon::cli {

/// Text cut at the semicolons that are outside quotes and comments. Pieces with only comments are left out.
struct Script {
  struct Piece {
    std::string text;
    std::size_t line = 1;
  };

  std::vector<Piece> statements;
  Piece rest;  ///< what follows the last semicolon
};

/// `engine` says how quotes work.
Script split_script(std::string_view text, std::string_view engine);

}  // namespace carbon::cli
