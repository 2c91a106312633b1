#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <mutex>
#include <set>
#include <shared_mutex>
#include <span>
#include <string>
#include <vector>

#include "base/result.h"
#include "storage/listing.h"
#include "storage/object_key.h"
#include "storage/pending_file.h"
#include "storage/stored_file.h"

namespace carbon::storage {

enum class IfExists : std::uint8_t { replace, fail };

/// A bucket as a tree of plain files. A folder is its own marker, and goes when the last thing in it is removed. Each
/// change is durable on return, and all but create() are atomic. Safe to share between threads; one process at a time
/// may change the tree.
class ObjectTree {
 public:
  explicit ObjectTree(std::filesystem::path root) : root_(std::move(root)) {}

  /// Fails with not_found.
  Result<StoredFile> open(const ObjectKey& key) const { return StoredFile::open(root_ / key.path(), key.text()); }
  Result<ListPage> list(const ListQuery& query) const { return list_files(root_, query); }

  /// Moves a sealed draft into place. Fails with already_exists as `if_exists` says, and with unprocessable if one name
  /// would be both a file and a folder.
  Result<void> publish(PendingFile& draft, const ObjectKey& key, IfExists if_exists);
  /// Writes a new file where it is to stay, which spares the disk a folder's worth of syncing. It is not atomic: a
  /// crash can leave a part of it, so this is for names that nobody is told before it returns. Fails as publish() does.
  Result<void> create(const ObjectKey& key, std::string_view data);
  /// Makes the folder that a marker names. Fails as publish() does.
  Result<void> make_folder(const ObjectKey& marker, IfExists if_exists);
  /// One outcome for each key. Removing what is not there, or the marker of a folder that is not empty, succeeds and
  /// does nothing.
  std::vector<Result<void>> remove(std::span<const ObjectKey> keys);

 private:
  /// Calls `enter`, which puts something at a path and gives 0 or the `errno`, and then `fill`; and makes the way to it
  /// durable.
  Result<void> add(const ObjectKey& key, const std::function<int(const std::filesystem::path&)>& enter,
                   const std::function<Result<void>()>& fill);
  /// These take a folder as its marker's path, and the root as an empty one.
  int make_folders(std::string_view folder) const;
  Result<void> settle(std::string_view folder, std::uint64_t prunings_before);
  std::string_view prune(std::string_view folder);
  Result<void> sync_nearest(std::string_view folder) const;

  const std::filesystem::path root_;
  /// Shared from making a folder until something is in it; exclusive to remove a folder. Never held during an fsync.
  std::shared_mutex shape_;

  std::mutex settled_mutex_;
  /// Folders whose entry in their parent is known to be durable. That a folder exists does not show this: its maker may
  /// not have synced it yet, or may have been killed first.
  std::set<std::string, std::less<>> settled_;
  std::uint64_t prunings_ = 0;  ///< written under both locks, so either is enough to read it
};

}  // namespace carbon::storage
