#pragma once

#include "iceberg/partition_spec.h"
#include "iceberg/scan/expression.h"

namespace carbon::iceberg {

/// A filter on the spec's fields that holds for the partition of every row for which `filter` holds. For a predicate
/// that selects whole partitions it holds for no other, which Spark relies on.
Expression project(const Expression& filter, const PartitionSpec& spec);

/// Where a time before 1970 is turned into periods, Java before Iceberg 0.11 rounded up, as DuckDB can.
bool may_be_one_too_high(const Transform& transform, const Type& source);

}  // namespace carbon::iceberg
