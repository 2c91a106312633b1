#pragma once

#include "base/text.h"
#include "engine/duckdb/load/inputs.h"
#include "engine/duckdb/load/lines.h"

namespace carbon::engine::duck {

/// One of a file's columns, as its reader gives it.
struct FileCell {
  std::string name;
  std::string sql;
  duckdb::LogicalType type = duckdb::LogicalType::VARCHAR;
  Guesses guesses;
  std::string as_text;   ///< of a list or an object in JSON, in place of a cast
  std::string is_exact;  ///< of such a one: whether its type keeps all of it. Empty if it always does
  json::Value source;    ///< for Spark: its place in a row, its key, or `{"constant": TEXT}`
};

/// How DuckDB reads one file. Its pieces of SQL are about one row of the reader, which is called `f`.
struct Layout {
  const Input* input = nullptr;
  Decoding decoding;
  std::vector<FileCell> cells;

  /// The reader's call stands between these, with a list of paths in the middle.
  std::string before_paths;
  std::string after_paths;
  std::string path;
  std::string sample_path;  ///< of its first rows; if empty, those are taken by a limit
  bool is_all_in_sample = false;

  std::string is_row = "true";  ///< and not an empty one
  std::string flaw = "NULL";    ///< why it is bad, whatever its values
  std::string lines = "1";
  std::string row_text = "NULL";  ///< for a file that has no lines

  std::optional<Blank> blank;  ///< nothing if its rows are counted, and not its lines
  std::int64_t first_line = 1;

  // Of CSV:
  std::optional<char> delimiter;
  bool has_guessed_header = false;
  bool has_guessed_title = false;  ///< with no empty row between it and the header
  bool has_no_names = false;

  std::vector<std::string> notes;
  json::Object for_spark;
  std::string spark_cannot;  ///< what Spark would have to do to read it, if that is beyond it

  std::string reader(std::string_view paths) const {
    return concat(before_paths, "[", paths, "]", after_paths, " AS f");
  }
};

/// What a load's parts work with.
struct Readers {
  Connection& connection;
  Inputs& inputs;
  const sql::FormatOptions& options;

  /// Calls `visit` for each chunk of the result. A failure is in DuckDB's words.
  Result<void> scan(const std::string& sql, const std::function<Result<void>(duckdb::DataChunk&)>& visit) const;
  /// The same for a small result, with each value as its text.
  using Texts = std::vector<std::optional<std::string>>;
  Result<std::vector<Texts>> rows(const std::string& sql) const;
  /// What the CSV reader has rejected since the last call, in order.
  Result<std::vector<Reject>> take_rejects() const;
};

/// Fails with bad_request for what cannot be settled, naming the option that settles it. `like` is another file's,
/// whose delimiter is tried first.
Result<Layout> layout_of(const Readers& readers, const Input& input, bool unifies_line_ends, const Layout* like);

/// DuckDB reads one kind of line end in a file. Whether this is what it says when it meets another.
bool has_mixed_line_ends(const Error& error);

/// The start of a text, which ends with a line unless it is all.
struct Head {
  std::uint64_t start = 0;  ///< after a byte order mark
  std::string text;
  bool is_all = false;
};
Result<Head> head_of(const Layout& layout);
/// For a file without rows, which a load passes over if it has others or appends.
Failure empty_file();
bool is_empty_file(const Error& error);
Failure not_utf8(std::int64_t line);

// Each fills in a layout that has its input and its decoding.
Result<void> lay_out_csv(const Readers& readers, char usual_delimiter, Layout& layout);
Result<void> lay_out_json(const Readers& readers, bool is_lines, Layout& layout);
Result<void> lay_out_parquet(const Readers& readers, Layout& layout);

}  // namespace carbon::engine::duck
