#pragma once

#include "ontology/tables.h"

namespace carbon::ontology {

/// A table that someone has named, with the columns that it has now.
class Binder {
 public:
  /// The caller must see it. A foreign table gets its id if it has none.
  static Result<Binder> of(const catalog::Context& context, std::string_view dotted_name);

  const Source& source() const { return source_; }
  /// Exactly, or else in any letter case. Fails with bad_request unless it holds a single value.
  Result<Column> column(std::string_view name) const;

 private:
  Source source_;
  std::optional<catalog::Columns> columns_;
  bool is_foreign_ = false;
};

}  // namespace carbon::ontology
