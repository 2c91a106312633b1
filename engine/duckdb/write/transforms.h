#pragma once

#include "engine/duckdb/fields.h"
#include "iceberg/partition_spec.h"

/// Iceberg's transforms as expressions, over rows whose first columns are `fields`.
namespace carbon::engine::duck {

/// A row's partition, as ContentFile has it.
ExpressionPtr partition_expression(duckdb::ClientContext& context, std::span<const iceberg::Field> fields,
                                   const iceberg::PartitionSpec& spec);

/// What sorts as the transform's results do.
ExpressionPtr sort_expression(duckdb::ClientContext& context, std::span<const iceberg::Field> fields,
                              std::int32_t source_id, const iceberg::Transform& transform);

}  // namespace carbon::engine::duck
