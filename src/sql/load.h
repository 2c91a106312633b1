#pragma once

#include "base/enum_names.h"
#include "base/limits.h"
#include "base/message.h"
#include "base/result.h"

namespace carbon::sql {

/// What a `COPY INTO` comes to, as its engine is given it.

enum class FileFormat : std::uint8_t { csv, tsv, json, jsonl, parquet };
inline constexpr EnumNames<FileFormat, 5> file_formats{{"csv", "tsv", "json", "jsonl", "parquet"}};
constexpr const auto& names_of(FileFormat) { return file_formats; }

enum class LoadMode : std::uint8_t { create, append, replace };
inline constexpr EnumNames<LoadMode, 3> load_modes{{"create", "append", "replace"}};
constexpr const auto& names_of(LoadMode) { return load_modes; }

/// How to read the files. What is left out, the files themselves have to show.
struct FormatOptions {
  std::optional<FileFormat> format;
  std::optional<std::string> delimiter;
  std::optional<std::string> escape;
  std::optional<bool> header;
  std::optional<std::int64_t> skip;
  std::optional<std::string> encoding;
  std::optional<std::string> decimal;
  std::optional<std::string> date_format;
  std::optional<std::string> null;
  std::optional<bool> trim;
  std::map<std::string, std::string> types;

  /// Gives each option its one spelling.
  Result<void> validate();

  static json::About about() {
    return {.name = "FormatOptions",
            .defaults = "types",
            .ranges = {{"skip", 0, 10'000}},
            .notes = {{"format", "By default it follows from the file's name"},
                      {"delimiter", "One character, or `tab`"},
                      {"escape", "What stands before a quote inside quotes: another quote, or a backslash"},
                      {"header", "Whether the first row has the columns' names"},
                      {"skip", "How many lines come before the first row"},
                      {"encoding", "As iconv names it, such as windows-1252 or utf-16"},
                      {"decimal", "The decimal mark: a point or a comma"},
                      {"date_format", "As in %d/%m/%Y"},
                      {"null", "A text that stands for null in every column"},
                      {"trim", "Whether to take the spaces off the ends of texts"},
                      {"types", "By column, with the types that a statement's parameters have"}}};
  }
};

/// The most that an engine may ask for of a file at once.
inline constexpr std::size_t max_piece_bytes = 8 * mib;

struct LoadFile {
  std::string name;  ///< as the user knows it; below a prefix it has its folders
  std::int64_t bytes = 0;
  std::string ticket;  ///< for which Carbon gives its bytes, while the statement runs
};

struct Load {
  std::vector<std::string> table;
  LoadMode mode = LoadMode::create;
  std::vector<LoadFile> files;
  FormatOptions options;
  bool adds_columns = false;
  std::vector<std::string> rejects_table;    ///< if empty, a bad row fails the load
  std::optional<std::int64_t> preview_rows;  ///< if set, they are the result, and nothing is written

  /// An engine that only plans answers with what Spark needs to do the work.
  enum class Planning : std::uint8_t { none, by_samples, by_all_rows };
  Planning planning = Planning::none;

  // For the result:
  std::int64_t files_skipped = 0;
  std::int64_t files_left = 0;
};
inline constexpr EnumNames<Load::Planning, 3> planning_names{{"none", "by_samples", "by_all_rows"}};
constexpr const auto& names_of(Load::Planning) { return planning_names; }

}  // namespace carbon::sql
