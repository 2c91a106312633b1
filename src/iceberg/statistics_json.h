#pragma once

#include "base/json.h"
#include "iceberg/json_writer.h"
#include "iceberg/statistics.h"

namespace carbon::iceberg {

Result<StatisticsFile> parse_statistics_file(const json::Value& value);
Result<PartitionStatisticsFile> parse_partition_statistics_file(const json::Value& value);

void write(JsonWriter& out, const BlobMetadata& blob);
void write(JsonWriter& out, const StatisticsFile& file);
void write(JsonWriter& out, const PartitionStatisticsFile& file);

}  // namespace carbon::iceberg
