#pragma once

#include <set>
#include <string>
#include <vector>

#include "base/message.h"
#include "tenancy/table_id.h"

namespace carbon::access {

/// A column that a value was made from.
struct Origin {
  tenancy::TableId table;
  std::int32_t field_id = 0;
  std::string column;
  bool is_copy = false;  ///< the value is that column's own, and not computed from it

  auto operator<=>(const Origin&) const = default;
};

/// What one write has made of which tables. Engines send it in this form.
struct Derivation {
  struct Column {
    std::string name;
    std::vector<Origin> origins;
  };
  /// The written column `name` is a copy of this field, and each written row was made only from source rows that have
  /// its value there. So a row filter on the field holds for the written rows too.
  struct Key {
    std::int32_t field_id = 0;
    std::string name;
  };
  /// A table that has had any part in the written rows.
  struct Source {
    tenancy::TableId table;
    std::vector<Key> keys;
    bool is_opaque = false;     ///< any of its values may be anywhere
    bool is_meant_for = false;  ///< the values are new ones for that table, so no mask has covered them

    static json::About about() { return {.defaults = "is_meant_for"}; }
  };

  std::optional<tenancy::TableId> target;  ///< without one, whatever the statement writes
  std::vector<Column> columns;
  std::vector<Source> sources;
  std::vector<Origin> names;  ///< whose values have become the names of columns, as in a PIVOT
  bool replaces = false;      ///< the table is made anew, and not edited
};

/// The columns of a table that a statement's plan reads.
struct ColumnsRead {
  tenancy::TableId table;
  std::vector<std::string> columns;
};

}  // namespace carbon::access
