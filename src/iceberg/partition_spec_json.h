#pragma once

#include <string>

#include "base/json.h"
#include "iceberg/json_writer.h"
#include "iceberg/partition_spec.h"

namespace carbon::iceberg {

/// A missing id is `unassigned_field_id`.
Result<PartitionField> parse_partition_field(const json::Value& value);
/// A missing id is 0.
Result<PartitionSpec> parse_partition_spec(const json::Value& value);

void write(JsonWriter& out, const PartitionField& field);
void write(JsonWriter& out, const PartitionSpec& spec);

/// Equal for specs that differ only in their own id and their fields' ids.
std::string content_of(PartitionSpec spec);

}  // namespace carbon::iceberg
