#pragma once

#include "iceberg/write/manifest_writer.h"
#include "iceberg/write/settings.h"
#include "iceberg/write/snapshot_writer.h"

namespace carbon::iceberg {

/// Writes entries of any spec and content to as many manifests as they need. It borrows all that it is given.
class ManifestSet {
 public:
  ManifestSet(const TableMetadata& table, const Scan& scan, const WriteSettings& settings, std::int64_t snapshot_id,
              const PutFile& put)
      : table_(table), scan_(scan), settings_(settings), snapshot_id_(snapshot_id), put_(put) {}

  Result<void> add(std::int32_t spec_id, const ContentFile& file, EntryStatus status);
  /// Ends the open manifests, and gives all since the last call.
  Result<std::vector<ListedManifest>> take();

 private:
  using Open = std::map<std::pair<std::int32_t, bool>, ManifestWriter>;

  Result<void> end(Open::iterator manifest);

  const TableMetadata& table_;
  const Scan& scan_;
  const WriteSettings& settings_;
  const std::int64_t snapshot_id_;
  const PutFile& put_;
  Open open_;  ///< by spec id, and whether it holds deletes
  std::vector<ListedManifest> ended_;
};

/// The groups of a list's manifests that are each worth merging into one. Only those of like size are merged, so that
/// an entry is written again a number of times that grows with the logarithm of the table's files.
std::vector<std::vector<const ListedManifest*>> groups_to_merge(std::span<const ListedManifest> manifests,
                                                                const Scan& scan, const WriteSettings& settings);

/// The same whatever their sizes, for when merging them is the whole job.
std::vector<std::vector<const ListedManifest*>> small_manifests(std::span<const ListedManifest> manifests,
                                                                const Scan& scan, const WriteSettings& settings);

}  // namespace carbon::iceberg
