#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/json.h"
#include "base/result.h"
#include "iceberg/schema.h"
#include "iceberg/view_version.h"

namespace carbon::iceberg {

/// The only format version that views have.
inline constexpr int view_format_version = 1;

/// When a version became the current one.
struct ViewLogEntry {
  std::int64_t timestamp_ms = 0;
  std::int32_t version_id = 0;
  UnknownFields unknown;

  bool operator==(const ViewLogEntry&) const = default;
};

/// A view with its recent versions. Every function that returns one has validated it.
struct ViewMetadata {
  std::string uuid;
  std::string location;  ///< without a trailing slash
  std::int32_t current_version_id = 0;
  Properties properties;
  std::vector<Schema> schemas;
  std::vector<ViewVersion> versions;
  std::vector<ViewLogEntry> version_log;
  UnknownFields unknown;

  /// These need valid metadata.
  const ViewVersion& current_version() const;
  const Schema& current_schema() const;

  bool operator==(const ViewMetadata&) const = default;
};

/// Fails with bad_request if the metadata contradicts itself.
Result<void> validate(const ViewMetadata& view);

/// Fails with bad_request unless this is `view_format_version`.
Result<void> check_view_format_version(int format_version);

}  // namespace carbon::iceberg
