#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace carbon::pgwire {

/// What a statement for the SQL door is, by its words. The engine still decides whether it may run.
struct Sort {
  enum class Kind : std::uint8_t {
    query,
    catalog_query,  ///< of `pg_catalog`, or of what `information_schema` has in PostgreSQL
    listing,        ///< it only reads, and its columns are known once it has run
    write,          ///< one that a transaction can hold
    alone,          ///< any other, which commits by itself
  };

  static Sort of(std::string_view text);

  bool changes() const { return kind == Kind::write || kind == Kind::alone; }

  Kind kind = Kind::alone;
  std::string tag;          ///< that tells of its end
  bool counts = false;      ///< whether a number of rows follows the tag
  bool has_rows = true;     ///< whether a client is given those that it has
  bool has_places = false;  ///< whether the embedded engine can tell the types of its parameters
};

}  // namespace carbon::pgwire
