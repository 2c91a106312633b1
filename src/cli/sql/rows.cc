#include "cli/sql/rows.h"

#include <unistd.h>

#include <ranges>

#include "base/files.h"
#include "base/text.h"
#include "cli/sql/statements.h"

namespace carbon::cli {
namespace {

std::vector<std::string> column_names(const json::Value& answer) {
  std::vector<std::string> names;
  for (const json::Value& column : answer.at_pointer("/manifest/schema/columns").as_array()) {
    names.push_back(text_at(column, "name"));
  }
  return names;
}

/// A text of several lines, such as a plan, takes as many in its column.
void add_lines(std::vector<std::vector<std::string>>& lines, const json::Array& row) {
  const std::size_t first = lines.size();
  for (const auto& [column, cell] : std::views::enumerate(row)) {
    const std::string_view text = cell.is_null() ? std::string_view("NULL") : cell.as_string();
    std::size_t line = first;
    for (const std::string_view piece : split(text, '\n')) {
      if (line == lines.size()) lines.emplace_back(row.size());
      lines[line++][static_cast<std::size_t>(column)] = piece;
    }
  }
}

void print_table(const std::vector<std::string>& names, const json::Array& rows) {
  std::vector<std::vector<std::string>> lines{names};
  for (const json::Value& row : rows) add_lines(lines, row.as_array());
  print_columns(lines);
}

/// A name that is taken gets a number, since an object has each key once.
void print_objects(const std::vector<std::string>& names, const json::Array& rows, bool is_first) {
  for (const json::Value& row : rows) {
    json::Object object;
    for (const auto& [name, cell] : std::views::zip(names, row.as_array())) {
      std::string key = name;
      for (int number = 2; object.contains(key); ++number) key = fmt::format("{}_{}", name, number);
      object[key] = cell;
    }
    fmt::print("{}{}", std::exchange(is_first, false) ? "" : ",\n", json::serialize(object));
  }
}

void print_bytes(std::string_view text) {
  if (isatty(STDOUT_FILENO) != 1) {
    fmt::print("{}", text);
    return;
  }
  for (const std::string_view line : split(without_trailing(text, '\n'), '\n'))
    print_line(without_trailing(line, '\r'));
}

}  // namespace

const char* result_format(RowFormat format) {
  constexpr std::array names{"JSON_ARRAY", "CSV", "JSON_ARRAY", "PLAIN_CSV", "PARQUET"};
  return names.at(std::to_underlying(format));
}

Result<void> print_rows(const Client& client, const json::Value& answer, RowFormat format) {
  if (!answer.as_object().contains("manifest")) return {};
  const std::vector<std::string> names = column_names(answer);
  if (names.empty()) return {};
  const std::string result = statement_path(client, text_at(answer, "statement_id")) + "/result";
  const auto chunks = answer.at_pointer("/manifest/total_chunk_count").to_number<std::size_t>();
  if (format == RowFormat::json) fmt::print("[");
  for (std::size_t index = 0; index < chunks; ++index) {
    const std::string path = fmt::format("{}/chunks/{}", result, index);
    if (format != RowFormat::table && format != RowFormat::json) {
      CARBON_TRY(client.download(path).transform(print_bytes));
      continue;
    }
    const bool is_here = index == 0 && answer.try_at_pointer("/result/data_array").has_value();
    CARBON_ASSIGN(const json::Value chunk, is_here ? answer.at("result") : client.call("GET", path));
    const json::Array& rows = chunk.at("data_array").as_array();
    format == RowFormat::json ? print_objects(names, rows, index == 0) : print_table(names, rows);
  }
  if (format == RowFormat::json) fmt::print("]\n");
  if (std::fflush(stdout) != 0) return file_failure("write to", "standard output");
  // It would hold its part of the tenant's quota for an hour. A cell's is kept for its next reader.
  if (!answer.as_object().contains("cached") &&
      answer.at_pointer("/manifest/total_byte_count").to_number<std::size_t>() > 64 * kib)
    CARBON_TRY(client.call("DELETE", result));
  return {};
}

}  // namespace carbon::cli
