#pragma once

#include <set>

#include "iceberg/scan/tasks.h"
#include "iceberg/table_commit.h"

namespace carbon::iceberg {

/// What a snapshot does to a table's files. A file is named by ContentFile::identity().
struct FileChange {
  std::vector<TableFile> added;
  std::set<std::string, std::less<>> removed;
  /// Files that stay, with a spec, a partition and metrics that take the place of wrong ones.
  std::map<std::string, TableFile, std::less<>> restated;
  bool keeps_rows = false;  ///< so that its operation is `replace`

  /// What goes beside the files that are `removed`, by the table as it is at the commit.
  enum class Replaces : std::uint8_t {
    nothing,
    partitions,  ///< the files of each partition that a file is added to
    all_files,
    afresh,  ///< the same by a snapshot without a parent, since the old files need not fit the new schema
  };
  Replaces replaces = Replaces::nothing;

  enum class Rewrites : std::uint8_t {
    changed,     ///< manifests that name a changed file
    small,       ///< also merges the small ones
    forgetting,  ///< all of them, and keeps no entry for a removed file, since that has the file's bounds
  };
  Rewrites rewrites = Rewrites::changed;

  std::string branch = std::string(main_branch);
  Properties summary;  ///< beside what follows from the files

  /// Whether it is worth no snapshot.
  bool is_empty() const {
    return added.empty() && removed.empty() && !keeps_rows && replaces != Replaces::all_files &&
           replaces != Replaces::afresh && rewrites == Rewrites::changed && summary.empty();
  }
};

using PutFile = std::function<Result<void>(const std::string& path, std::string bytes)>;

/// Makes the manifests and the manifest list of one change to a branch. Small manifests are merged on the way.
class SnapshotWriter {
 public:
  SnapshotWriter(FileChange change, PutFile put);

  const FileChange& change() const { return change_; }
  std::int64_t snapshot_id() const { return snapshot_id_; }

  /// The commit that makes the change to this version of the table, once all that was put is stored. After a lost race
  /// it can be called again, for a table of the same schema and format version. Fails with commit_failed if a file to
  /// remove or restate is no longer there.
  Result<TableCommit> commit_to(const TableMetadata& table, Manifests& manifests, std::int64_t now_ms);

  /// The paths that the last commit_to() put and the next one will not use.
  const std::vector<std::string>& files_of_attempt() const { return files_of_attempt_; }

 private:
  const FileChange change_;
  const PutFile put_;
  const std::int64_t snapshot_id_;
  std::optional<std::vector<ListedManifest>> of_added_;
  std::vector<std::string> files_of_attempt_;
};

}  // namespace carbon::iceberg
