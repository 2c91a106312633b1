#pragma once

#include <cstdint>
#include <string>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/table_metadata.h"

namespace carbon::iceberg {

/// Reads and validates metadata of format versions 1 to 3, the early forms of version 1 included. The result does not
/// refer to `value`. Fails with bad_request.
Result<TableMetadata> parse_table_metadata(const json::Value& value);

/// Which snapshots to write: all, or only those that a branch or tag names.
enum class Snapshots : std::uint8_t { all, refs };

/// The metadata must be valid.
std::string serialize(const TableMetadata& table, Snapshots snapshots = Snapshots::all);

}  // namespace carbon::iceberg
