#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/progress.h"

namespace carbon::cli {

/// A value as people read it: a string bare, an array joined by commas, null as `-`.
std::string plain_text(const json::Value& value);
/// The same for a field, which may be absent. `key` may be a path, as in `facts/rows`.
std::string text_at(const json::Value& object, std::string_view key);

/// As in `gold, unverified`, from the API's `tier`.
std::string tier_text(const json::Value& tier);

struct Column {
  /// The field `key`, under a heading made from it.
  Column(const char* key);
  Column(std::string title, std::function<std::string(const json::Value&)> cell_of)
      : heading(std::move(title)), cell(std::move(cell_of)) {}

  std::string heading;
  std::function<std::string(const json::Value&)> cell;
};

/// Prints an answer for people, or as JSON. Text for people has its control characters escaped, so a name cannot steer
/// the terminal. Each method passes a failure on.
struct Output {
  bool as_json = false;

  Result<void> table(const Result<json::Array>& rows, const std::vector<Column>& columns) const;
  /// One field on each line.
  Result<void> record(const Result<json::Value>& answer) const;
  /// Says what was done.
  Result<void> done(const Result<json::Value>& answer, std::string_view sentence) const;
};

void print_line(std::string_view text);
/// On standard error. Later lines of its message are indented, so that they cannot pass for another failure.
void print_failure(const Error& error);

/// Each row is an array of cells.
void print_rows(const std::vector<std::string>& names, const json::Array& rows);
void print_columns(const std::vector<std::vector<std::string>>& rows);

}  // namespace carbon::cli
