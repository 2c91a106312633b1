#pragma once

#include "base/ids.h"
#include "base/result.h"

namespace carbon::tenancy {

/// A table's id in a request or an answer.
struct TableId {
  TableId(ObjectId table = {}) : id(table) {}
  /// Fails with no_such_table.
  static Result<TableId> from_text(std::string_view text);
  std::string text() const;
  ObjectId id;

  auto operator<=>(const TableId&) const = default;
};

}  // namespace carbon::tenancy
