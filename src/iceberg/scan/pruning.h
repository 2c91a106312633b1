#pragma once

#include "iceberg/partition_spec.h"
#include "iceberg/scan/content_file.h"
#include "iceberg/scan/expression.h"
#include "iceberg/scan/manifest_list.h"

/// Each is false only if no row can match. They prune what Iceberg's Java planner prunes, but for duckdb_quirks.h.
namespace carbon::iceberg {

/// By the manifest's partition summaries. The filter must have been projected onto the spec.
bool summaries_may_match(const Expression& projected, const PartitionSpec& spec, const ListedManifest& manifest);
/// By the file's partition. The filter must have been projected onto its spec.
bool partition_may_match(const Expression& projected, const ContentFile& file);

bool columns_may_match(const Expression& filter, const ContentFile& file);

/// Nothing if the file has no such bound, or one that cannot be read.
std::optional<Value> bound_of(const ContentFile& file, ContentFile::Part bounds, std::int32_t id, const Type& type);

}  // namespace carbon::iceberg
