#pragma once

#include <span>
#include <string>
#include <vector>

#include "base/result.h"

namespace carbon::cli {

struct CsvRecord {
  std::size_t line = 0;  ///< where it starts
  std::vector<std::string> cells;
};

/// Reads CSV as spreadsheets save it: with any line ends, and commas, semicolons or tabs. Cells are
/// trimmed, and empty records left out. Failures start with `file` and the line.
Result<std::vector<CsvRecord>> parse_csv(std::string_view text, std::string_view file);
std::string csv_line(std::span<const std::string> cells);

}  // namespace carbon::cli
