#pragma once

#include "auth/context.h"
#include "iceberg/schema_index.h"
#include "iceberg/table_metadata.h"

namespace carbon::quality {

/// A table at the version on which its checks run.
struct Subject {
  using Column = iceberg::SchemaIndex::Column;

  /// Fails with commit_failed if the table has moved on.
  static Result<Subject> of(const catalog::Context& context, catalog::TablePtr table);

  /// Fails if one has been dropped.
  Result<std::vector<const Column*>> columns(std::span<const std::int32_t> ids) const;

  catalog::TablePtr table;
  catalog::ParsedPtr metadata;
  iceberg::SchemaIndex schema;
};

}  // namespace carbon::quality
