#pragma once

#include "iceberg/avro/writer.h"
#include "iceberg/scan/manifest_list.h"
#include "iceberg/scan/scan.h"
#include "iceberg/write/metrics.h"

namespace carbon::iceberg {

/// Stands in a listed manifest for the sequence number of the commit that will add it.
inline constexpr std::int64_t unassigned_sequence_number = INT64_MAX;

/// Makes one manifest, in the table's format version. It borrows the layout.
class ManifestWriter {
 public:
  ManifestWriter(const TableMetadata& table, const Layout& layout, bool holds_deletes, std::int64_t snapshot_id);

  /// An entry that is not added must have what it inherited: see entries_of().
  Result<void> add(const ContentFile& file, EntryStatus status);
  std::size_t size() const { return file_.size(); }

  /// The bytes, and the list's entry but for its path.
  std::pair<std::string, ListedManifest> finish() &&;

 private:
  Result<void> append_partition(std::string& out, const ContentFile& file);
  std::vector<FieldSummary> summaries() const;

  const int version_;
  const Layout& layout_;
  avro::Writer file_;
  ListedManifest listed_;
  std::vector<ColumnMetrics> partitions_;
};

}  // namespace carbon::iceberg
