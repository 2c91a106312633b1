#pragma once

#include "auth/context.h"
#include "iceberg/schema_index.h"
#include "state/outline.h"

namespace carbon::catalog {

/// A table's or a view's current schema, for finding what people name.
struct Columns {
  using Column = iceberg::SchemaIndex::Column;

  static Result<Columns> of(const Context& context, const Table& table);
  static Result<Columns> of(Outline outline);
  /// Under the lock.
  static Result<Columns> in(Change& change, const Table& table);

  /// By its dotted name: exactly, or else in any letter case. Fails with bad_request.
  Result<const Column*> named(std::string_view name) const;

  /// Its dotted name, whose start is left out if it is very long.
  static std::string title_of(const Column& column);

  Outline outline;
  iceberg::SchemaIndex index;
};

}  // namespace carbon::catalog
