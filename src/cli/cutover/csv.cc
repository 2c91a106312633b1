#include "cli/cutover/csv.h"

#include "base/text.h"

namespace carbon::cli {
namespace {

/// With each line end as one `\n`.
std::string plain_lines(std::string_view text) {
  std::string plain;
  char before = 0;
  for (const char c : text) {
    if (std::exchange(before, c) != '\r' || c != '\n') plain += c == '\r' ? '\n' : c;
  }
  return plain + '\n';
}

/// Takes a cell off the front, up to its separator or line end. Nothing if its quotes do not close there.
std::optional<std::string> take_cell(std::string_view& rest, std::string_view ends) {
  rest.remove_prefix(rest.find_first_not_of(' '));
  std::string quoted;
  const bool is_quoted = rest.starts_with('"');
  for (bool is_first = true; rest.starts_with('"'); is_first = false) {
    const std::size_t close = rest.find('"', 1);
    if (close == std::string_view::npos) return std::nullopt;
    quoted += concat(is_first ? "" : "\"", rest.substr(1, close - 1));
    rest.remove_prefix(close + 1);
  }
  const std::string_view bare = rest.substr(0, rest.find_first_of(ends));
  rest.remove_prefix(bare.size());
  if (is_quoted && !trim(bare).empty()) return std::nullopt;
  return std::string(trim(is_quoted ? quoted : bare));
}

}  // namespace

Result<std::vector<CsvRecord>> parse_csv(std::string_view text, std::string_view file) {
  const std::string plain = plain_lines(text);
  const std::size_t first_separator = plain.find_first_of(",;\t");
  const std::string ends{'\n', first_separator == std::string::npos ? ',' : plain[first_separator]};
  std::vector<CsvRecord> records;
  std::size_t line = 1;
  for (std::string_view rest = plain; !rest.empty();) {
    const std::string_view before = rest;
    CsvRecord record{.line = line};
    for (char end = 0; end != '\n'; rest.remove_prefix(1)) {
      std::optional<std::string> cell = take_cell(rest, ends);
      if (!cell) return bad_request("{}:{}: a quoted cell does not end with its quote", file, line);
      record.cells.push_back(*std::move(cell));
      end = rest.front();
    }
    const bool names_separator = line == 1 && equal_ignoring_case(record.cells.front(), "sep=");
    line += static_cast<std::size_t>(std::ranges::count(before.substr(0, before.size() - rest.size()), '\n'));
    if (!names_separator && !std::ranges::all_of(record.cells, &std::string::empty))
      records.push_back(std::move(record));
  }
  return records;
}

std::string csv_line(std::span<const std::string> cells) {
  std::vector<std::string> written;
  for (const std::string& cell : cells) {
    std::string text;
    for (const char c : cell) text.append(c == '"' ? 2 : 1, c);
    written.push_back(cell.find_first_of("\",;\t\r\n") == std::string::npos ? text : concat("\"", text, "\""));
  }
  return join(written, ",") + '\n';
}

}  // namespace carbon::cli
