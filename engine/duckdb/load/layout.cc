#include "engine/duckdb/load/layout.h"

#include "base/encoding.h"
#include "engine/duckdb/errors.h"
#include "engine/duckdb/query_rows.h"
#include "engine/duckdb/text.h"

namespace carbon::engine::duck {
namespace {

using sql::FileFormat;

constexpr std::size_t head_bytes = 1 * mib;

/// Takes it off the name.
std::string take_ending(std::string& name) {
  const std::size_t dot = name.rfind('.');
  if (dot == std::string::npos || name.substr(dot).contains('/')) return "";
  std::string ending = to_lower(name.substr(dot + 1));
  name.resize(dot);
  return ending;
}

Result<FileFormat> format_by_name(std::string name, const sql::FormatOptions& options, Decoding& decoding) {
  static const std::map<std::string, std::string> compressions{{"bz2", "bz2"}, {"gz", "gzip"},  {"gzip", "gzip"},
                                                               {"lz4", "lz4"}, {"zst", "zstd"}, {"zstd", "zstd"}};
  static const std::map<std::string, FileFormat> others{{"ndjson", FileFormat::jsonl},
                                                        {"parq", FileFormat::parquet},
                                                        {"pq", FileFormat::parquet},
                                                        {"tab", FileFormat::tsv}};
  std::string ending = take_ending(name);
  if (compressions.contains(ending)) decoding.compression = compressions.at(std::exchange(ending, take_ending(name)));
  if (options.format) return *options.format;
  if (std::ranges::contains(std::array{"numbers", "ods", "xls", "xlsb", "xlsm", "xlsx"}, ending))
    return bad_request("Carbon does not read workbooks; save the sheet as CSV UTF-8");
  if (std::ranges::contains(std::array{"7z", "tar", "tgz", "xz", "zip"}, ending))
    return bad_request(
        "Carbon does not unpack .{} files; unpack it, or compress each file with gzip, zstd, bzip2 or lz4", ending);
  return others.contains(ending) ? others.at(ending) : sql::file_formats.parse(ending).value_or(FileFormat::csv);
}

/// As in `day=2026-01-31/part-0.parquet`, whose rows have that value in no other place.
void add_folder_cells(Layout& layout) {
  std::vector<std::string_view> folders = split(layout.input->file.name, '/');
  folders.pop_back();
  for (const std::string_view folder : folders) {
    const std::size_t sign = folder.find('=');
    if (sign == 0 || sign == std::string_view::npos) continue;
    const std::string name(folder.substr(0, sign));
    if (std::ranges::any_of(layout.cells, [&](const FileCell& cell) { return equal_ignoring_case(cell.name, name); }))
      continue;
    const std::string value = printable(
        percent_decode(folder.substr(sign + 1), Plus::literal).value_or(std::string(folder.substr(sign + 1))));
    const bool is_null = value == "__HIVE_DEFAULT_PARTITION__";
    layout.cells.push_back({.name = name,
                            .sql = is_null ? "CAST(NULL AS VARCHAR)" : quoted_text(value),
                            .guesses = {true, true, true},
                            .source = json::Object{{"constant", is_null ? json::Value() : json::Value(value)}}});
  }
}

}  // namespace

Result<void> Readers::scan(const std::string& sql, const std::function<Result<void>(duckdb::DataChunk&)>& visit) const {
  CARBON_ASSIGN(const auto result, connection.query(sql, {}, Connection::Streamed::yes));
  while (true) {
    CARBON_ASSIGN(const auto chunk, result->next());
    if (!chunk) return {};
    CARBON_TRY(visit(*chunk));
  }
}

Result<std::vector<Readers::Texts>> Readers::rows(const std::string& sql) const {
  std::vector<Texts> all;
  CARBON_TRY(scan(sql, [&](duckdb::DataChunk& chunk) {
    for (duckdb::idx_t row = 0; row < chunk.size(); ++row) {
      Texts& texts = all.emplace_back();
      for (const duckdb::Vector& column : chunk.data) {
        const duckdb::Value value = column.GetValue(row);
        texts.push_back(value.IsNull() ? std::nullopt : std::optional(value.ToString()));
      }
    }
    return Result<void>();
  }));
  return all;
}

Result<std::vector<Reject>> Readers::take_rejects() const {
  const auto found = rows(
      "SELECT line_byte_position - 1, any_value(csv_line), min(error_type), arg_min(column_name, column_idx) FROM "
      "temp.main.reject_errors"
      " GROUP BY scan_id, file_id, line_byte_position ORDER BY 1");
  // The reader makes its tables as it ends.
  if (!found && read_error(found.error()).error.kind == ErrorKind::not_found) return std::vector<Reject>();
  CARBON_TRY(connection.run("DROP TABLE IF EXISTS temp.main.reject_errors"));
  CARBON_TRY(connection.run("DROP TABLE IF EXISTS temp.main.reject_scans"));
  CARBON_TRY(found);
  std::vector<Reject> rejects;
  for (const Texts& row : *found) {
    std::string text = row.at(1).value_or("");
    const std::size_t blank_bytes = std::min(text.find_first_not_of("\r\n"), text.size());
    text.erase(text.find_last_not_of("\r\n") + 1).erase(0, blank_bytes);
    rejects.emplace_back(static_cast<std::uint64_t>(parse_integer(row[0].value_or("")).value_or(0)) + blank_bytes,
                         std::move(text), row.at(2).value_or(""), row.at(3).value_or(""));
  }
  return rejects;
}

bool has_mixed_line_ends(const Error& error) {
  return error.message.contains("state machine reached an invalid state");
}

Failure empty_file() { return bad_request("It is empty"); }
bool is_empty_file(const Error& error) { return error.message == empty_file().error().message; }

Failure not_utf8(std::int64_t line) {
  return bad_request(
      "Line {} is not UTF-8. Give the file's encoding, as in --encoding windows-1252 or --encoding utf-16; or, if it "
      "is no text, its --format",
      line);
}

Result<Head> head_of(const Layout& layout) {
  CARBON_ASSIGN(Pieces next, open_text(*layout.input, layout.decoding));
  Head head;
  while (!head.is_all && head.text.size() <= head_bytes) {
    CARBON_ASSIGN(const std::string piece, next());
    head.text += piece;
    head.is_all = piece.empty();
  }
  head.start = head.text.size() - without_bom(head.text).size();
  head.text.erase(0, head.start);
  if (!head.is_all) {
    const std::size_t end = head.text.rfind('\n', head_bytes);
    // Without a line end, it is cut between two characters.
    head.text.resize(end != std::string::npos ? end + 1 : head.text.find_last_of(" ,\"\r", head_bytes) + 1);
  }
  const std::vector<std::string_view> lines = split(head.text, '\n');
  const auto foreign = std::ranges::find_if_not(lines, is_utf8);
  if (foreign != lines.end() || lines.front().contains('\0'))
    return not_utf8(foreign != lines.end() ? 1 + (foreign - lines.begin()) : 1);
  if (head.is_all && trim(head.text).empty()) return empty_file();
  return head;
}

Result<Layout> layout_of(const Readers& readers, const Input& input, bool unifies_line_ends, const Layout* like) {
  const std::string encoding = to_lower(readers.options.encoding.value_or("utf-8"));
  Layout layout{
      &input,
      {.encoding = encoding == "utf-8" || encoding == "utf8" ? "" : encoding, .unifies_line_ends = unifies_line_ends}};
  CARBON_ASSIGN(const FileFormat format, format_by_name(input.file.name, readers.options, layout.decoding));
  if (input.file.bytes == 0) return empty_file();
  if (format == FileFormat::parquet) {
    CARBON_TRY(lay_out_parquet(readers, layout));
  } else if (format == FileFormat::json || format == FileFormat::jsonl) {
    CARBON_TRY(lay_out_json(readers, format == FileFormat::jsonl, layout));
  } else {
    const char usual = format == FileFormat::tsv ? '\t' : ',';
    const Result<void> laid = lay_out_csv(readers, like != nullptr ? like->delimiter.value_or(usual) : usual, layout);
    if (!laid && !unifies_line_ends && has_mixed_line_ends(laid.error())) return layout_of(readers, input, true, like);
    CARBON_TRY(laid);
  }
  add_folder_cells(layout);
  layout.for_spark["format"] = sql::file_formats[format];
  return layout;
}

}  // namespace carbon::engine::duck
