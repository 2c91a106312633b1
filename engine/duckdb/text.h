#pragma once

#include <map>
#include <string>
#include <vector>

#include "engine/duckdb/parse.h"
#include "engine/duckdb/rewriting.h"

namespace carbon::engine::duck {

std::string quoted_name(std::string_view name);
std::string quoted_text(std::string_view text);

/// A statement's text, with edits that are placed by DuckDB's own tokens. Nothing is decided here: what comes out is
/// parsed and inspected again.
class Text {
 public:
  /// Words with dots between them.
  struct Dotted {
    Name parts;
    std::vector<std::size_t> starts;  ///< of each part
    std::size_t end = 0;
    std::string word_before;  ///< in lower case
  };

  /// `:name`, where the colon is not that of a cast, a slice or a field.
  struct Marker {
    std::string name;
    std::size_t start = 0;
    std::size_t end = 0;
  };

  explicit Text(std::string sql);

  const std::string& original() const { return sql_; }
  const std::vector<Dotted>& names() const { return names_; }
  const std::vector<Marker>& markers() const { return markers_; }
  catalog::TypedName typed(const Dotted& name) const;

  Edits edits;
  /// Drops a final semicolon, so that the text can stand inside another.
  void drop_semicolon();

 private:
  std::string sql_;
  std::vector<std::size_t> tokens_;
  std::vector<Dotted> names_;
  std::vector<Marker> markers_;
};

}  // namespace carbon::engine::duck
