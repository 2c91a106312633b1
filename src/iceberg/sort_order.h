#pragma once

#include <cstdint>
#include <vector>

#include "base/result.h"
#include "iceberg/schema_index.h"
#include "iceberg/transform.h"

namespace carbon::iceberg {

/// The id of the order without fields, and of no other.
inline constexpr std::int32_t unsorted_order_id = 0;

struct SortField {
  std::int32_t source_id = 0;
  Transform transform;
  bool descending = false;
  bool nulls_last = false;
  UnknownFields unknown;

  bool operator==(const SortField&) const = default;
};

struct SortOrder {
  std::int32_t id = unsorted_order_id;
  std::vector<SortField> fields;
  UnknownFields unknown;

  bool operator==(const SortOrder&) const = default;
};

/// Whether rows of the schema can be sorted in this order.
Result<void> check_writable(const SortOrder& order, const SchemaIndex& schema);

}  // namespace carbon::iceberg
