#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <variant>

#include "base/result.h"
#include "iceberg/table_metadata.h"

namespace carbon::iceberg {

/// The table must not exist yet.
struct AssertCreate {};

struct AssertTableUuid {
  std::string uuid;
};

struct AssertRefSnapshotId {
  std::string ref;
  std::optional<std::int64_t> snapshot_id;  ///< Without one, the ref must not exist.
};

struct AssertLastAssignedFieldId {
  std::int32_t id = 0;
};

struct AssertCurrentSchemaId {
  std::int32_t id = 0;
};

struct AssertLastAssignedPartitionId {
  std::int32_t id = 0;
};

struct AssertDefaultSpecId {
  std::int32_t id = 0;
};

struct AssertDefaultSortOrderId {
  std::int32_t id = 0;
};

using TableRequirement =
    std::variant<AssertCreate, AssertTableUuid, AssertRefSnapshotId, AssertLastAssignedFieldId, AssertCurrentSchemaId,
                 AssertLastAssignedPartitionId, AssertDefaultSpecId, AssertDefaultSortOrderId>;

/// Fails with commit_failed for the first requirement that does not hold. `current` is null if there is no table.
Result<void> check_requirements(const TableMetadata* current, std::span<const TableRequirement> requirements);

/// That the ref stays where it is now, or absent.
AssertRefSnapshotId assert_unmoved(const TableMetadata& table, const std::string& ref);

}  // namespace carbon::iceberg
