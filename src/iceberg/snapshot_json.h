#pragma once

#include "base/json.h"
#include "iceberg/json_reader.h"
#include "iceberg/json_writer.h"
#include "iceberg/snapshot.h"

namespace carbon::iceberg {

/// A snapshot that names no operation gets `overwrite`, which promises readers the least.
Result<Snapshot> parse_snapshot(const json::Value& value);
/// Takes all that is left of the object, which is a ref or the update that sets one.
SnapshotRef read_snapshot_ref(JsonReader& in);

void write(JsonWriter& out, const Snapshot& snapshot);
void write(JsonWriter& out, const SnapshotRef& ref);

}  // namespace carbon::iceberg
