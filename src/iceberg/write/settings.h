#pragma once

#include "iceberg/table_metadata.h"
#include "iceberg/write/metrics.h"

namespace carbon::iceberg {

/// What a table's properties ask of a writer.
struct WriteSettings {
  /// Fails with bad_request, naming the property.
  static Result<WriteSettings> of(const TableMetadata& table);

  std::string data_folder;
  std::string metadata_folder;
  std::int64_t target_file_bytes = 0;
  std::int64_t row_group_bytes = 0;
  std::string codec;  ///< in lower case
  std::optional<std::int32_t> zstd_level;
  MetricsModes metrics;
  std::int64_t target_manifest_bytes = 0;
  std::int32_t manifests_to_merge = 0;  ///< of like size; 0 for never
};

/// The same for statements that remove rows.
struct RemovalSettings {
  /// `command` is `delete`, `update` or `merge`.
  static Result<RemovalSettings> of(const TableMetadata& table, std::string_view command);

  bool copies_on_write = false;
  bool is_serializable = true;
};

}  // namespace carbon::iceberg
