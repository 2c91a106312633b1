#pragma once

#include <array>
#include <set>

#include "server/backup/archive.h"
#include "storage/object_tree.h"
#include "storage/retained_files.h"

namespace carbon::server {

/// Copies files of the built-in store into a backup, each once. It remembers a digest of each key, and no content.
class StoreCopy {
 public:
  StoreCopy(ArchiveWriter& archive, const storage::ObjectTree& objects, const storage::RetainedFiles& retained)
      : archive_(archive), objects_(objects), retained_(retained) {}

  /// Also finds a file that has been deleted since the backup began. Fails with not_found.
  Result<storage::StoredFile> open(std::string_view key) const;
  /// Adds the file that open() finds.
  Result<void> add(std::string_view key);

  /// All else that the store has now.
  Result<void> add_the_rest();
  std::size_t count() const { return added_.size(); }

 private:
  ArchiveWriter& archive_;
  const storage::ObjectTree& objects_;
  const storage::RetainedFiles& retained_;
  std::set<std::array<char, 16>> added_;
};

}  // namespace carbon::server
