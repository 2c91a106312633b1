#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/table_metadata.h"
#include "iceberg/table_requirement.h"
#include "iceberg/table_update.h"

namespace carbon::iceberg {

struct TableCommit {
  std::vector<TableRequirement> requirements;
  std::vector<TableUpdate> updates;

  /// Whether this commits a staged create.
  bool creates() const;
};

/// Reads a CommitTableRequest, but not its `identifier`. Fails with bad_request, also for an unknown action or
/// requirement, and for assert-create beside a requirement of another kind.
Result<TableCommit> parse_table_commit(const json::Value& request);

/// The metadata that follows `base`, or nothing if the updates leave it as it is. `base_file`, where `base` is stored,
/// joins the metadata log. `last_updated_ms` never falls.
///
/// Fails with commit_failed if a snapshot's sequence number or row ids were taken by another commit, so that the writer
/// should try again, and otherwise with bad_request. A snapshot dated more than `clock_tolerance_ms` ahead is refused.
/// One dated too far back to follow the snapshot log is logged at the time of the commit.
Result<std::optional<TableMetadata>> apply_updates(const TableMetadata& base, std::string_view base_file,
                                                   std::span<const TableUpdate> updates, std::int64_t now_ms);

/// The first metadata of a table, built from nothing at the format version of the first UpgradeFormatVersion. Field ids
/// stay as they are, because data files may already use them.
Result<TableMetadata> create_from_updates(std::span<const TableUpdate> updates, std::int64_t now_ms);

}  // namespace carbon::iceberg
