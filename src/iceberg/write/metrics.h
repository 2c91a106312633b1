#pragma once

#include <map>

#include "iceberg/scan/content_file.h"
#include "iceberg/scan/value.h"

namespace carbon::iceberg {

/// What some rows hold in one primitive column.
struct ColumnMetrics {
  std::int64_t values = 0;  ///< with the nulls and NaNs
  std::int64_t nulls = 0;
  std::int64_t nans = 0;
  std::int64_t size_bytes = 0;  ///< in the file; 0 if unknown
  Value lower;                  ///< null if there is no value but null and NaN
  Value upper;

  void add(const Value& value);
  void add(const ColumnMetrics& other);
  /// Widens the bounds, and counts nothing.
  void include(const Value& value);
};
using FileMetrics = std::map<std::int32_t, ColumnMetrics>;  ///< by field id

/// How much of a column's metrics goes into manifests.
struct MetricsMode {
  enum class Level : std::uint8_t { none, counts, bounds };

  Type type;
  Level level = Level::bounds;
  std::int32_t length = INT32_MAX;  ///< of a bound of text or bytes
};
using MetricsModes = std::map<std::int32_t, MetricsMode>;  ///< by field id; a column that is not there has none

/// Replaces the counts, sizes and bounds among a file's parts.
void set_metrics(ContentFile::Parts& parts, const FileMetrics& metrics, const MetricsModes& modes);

}  // namespace carbon::iceberg
