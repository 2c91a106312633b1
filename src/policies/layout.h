#pragma once

#include "access/restriction.h"
#include "iceberg/table_metadata.h"

/// The metadata of a projection, and of its source as a build sees it. All of this is pure.
namespace carbon::policies {

/// Without snapshots or a location. Of the source it has the uuid, the comment, the current schema without its default
/// values, and the partition fields on columns that are not masked.
iceberg::TableMetadata empty_projection(const iceberg::TableMetadata& source, const iceberg::SchemaIndex& schema,
                                        const access::Restriction& restriction);

/// The same for two projections if one's files are right for the other: names and comments do not count.
std::string shape_of(const iceberg::TableMetadata& projection);

/// Makes it the table's only snapshot, with the current schema, so that there is no other time to travel to.
/// It is dated `time_ms`.
void set_only_snapshot(iceberg::TableMetadata& table, const iceberg::Snapshot* snapshot, std::int64_t time_ms);

/// When the table's current snapshot was made; without one, when it was last changed.
std::int64_t time_of(const iceberg::TableMetadata& table);

/// What one who may read no rows is given, so that nothing has to be built. If the source has a snapshot, so has this,
/// whose manifest list is not there: a scan fails for want of a key, and does not find the table empty.
iceberg::TableMetadata outline_of(const iceberg::TableMetadata& source, const iceberg::SchemaIndex& schema,
                                  const access::Restriction& restriction, const std::string& location);

/// With only its current snapshot, and only the properties that reading needs.
iceberg::TableMetadata pinned(iceberg::TableMetadata source, const iceberg::SchemaIndex& schema);

}  // namespace carbon::policies
