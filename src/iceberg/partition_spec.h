#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/result.h"
#include "iceberg/schema_index.h"
#include "iceberg/transform.h"

namespace carbon::iceberg {

inline constexpr std::int32_t first_partition_field_id = 1000;
/// The id of a partition field whose writer left the choice to the catalog. Valid metadata never holds it.
inline constexpr std::int32_t unassigned_field_id = -1;

struct PartitionField {
  std::int32_t id = unassigned_field_id;
  std::int32_t source_id = 0;
  std::string name;
  Transform transform;
  UnknownFields unknown;

  bool operator==(const PartitionField&) const = default;
};

struct PartitionSpec {
  std::int32_t id = 0;
  std::vector<PartitionField> fields;
  UnknownFields unknown;

  bool operator==(const PartitionSpec&) const = default;
};

/// Gives each field without an id the one that its position implies, as format version 1 does.
void number_by_position(PartitionSpec& spec);

/// What must hold for every spec of a table, used or not, for Java to load it: distinct ids and names and, unless
/// the source was dropped, a transform that accepts its type and no name taken from another column.
Result<void> check_readable(const PartitionSpec& spec, const SchemaIndex& schema);
/// Whether rows of the schema can be partitioned by the spec. Includes check_readable.
Result<void> check_writable(const PartitionSpec& spec, const SchemaIndex& schema);

}  // namespace carbon::iceberg
