#pragma once

#include "iceberg/table_metadata.h"

/// Choosing what to read. Each fails with bad_request, and borrows from the table.
namespace carbon::iceberg {

struct TableVersion {
  const Snapshot* snapshot = nullptr;  ///< null for a table that has none
  const Schema* schema = nullptr;

  bool operator==(const TableVersion&) const = default;
};

TableVersion current_version(const TableMetadata& table);
/// With the schema that it was written under.
Result<TableVersion> version_with_id(const TableMetadata& table, std::int64_t snapshot_id);
/// A branch has the table's current schema, and a tag its snapshot's.
Result<TableVersion> version_of_ref(const TableMetadata& table, std::string_view name);
/// What was current then, by the snapshot log.
Result<TableVersion> version_at(const TableMetadata& table, std::int64_t time_ms);

}  // namespace carbon::iceberg
