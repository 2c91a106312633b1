#pragma once

#include <filesystem>

#include "base/files.h"
#include "storage/object_key.h"
#include "storage/stored_file.h"

namespace carbon::storage {

/// Hard links to the files that are removed from a bucket while a backup runs, so that it can still copy them. The
/// backup is another process, and shows that it runs by a lock on the bucket's folder, which ends if it dies. Where the
/// file system has no locks or links nothing is retained, so a backup must check that it has what it needs. Safe to
/// share between threads.
class RetainedFiles {
 public:
  /// The links are in the folder `retained`, beside the bucket's.
  explicit RetainedFiles(std::filesystem::path bucket)
      : bucket_(std::move(bucket)), folder_(bucket_.parent_path() / "retained") {}

  /// Files are retained until the result is closed. Waits for another backup to end.
  Descriptor begin() const;
  /// Fails with not_found.
  Result<StoredFile> open(const ObjectKey& key) const;

  /// Whether a backup is running. If so, call add() before removing a file.
  bool is_wanted() const;
  void add(const ObjectKey& key, const std::filesystem::path& file) const;
  /// Frees them, unless a backup is running.
  void clear() const;

 private:
  std::filesystem::path path_of(const ObjectKey& key) const;

  std::filesystem::path bucket_;
  std::filesystem::path folder_;
};

}  // namespace carbon::storage
