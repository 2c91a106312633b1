#include "storage/object_tree.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <map>

#include "storage/retained_files.h"

namespace carbon::storage {
namespace {

/// Forgetting a settled folder costs only an fsync.
constexpr std::size_t max_settled_folders = 16384;

std::string_view parent_of(std::string_view folder) { return folder_of(folder.substr(0, folder.size() - 1)); }

bool is_folder(const std::filesystem::path& path) {
  std::error_code ignored;
  return std::filesystem::is_directory(path, ignored);
}

Failure write_failure(int cause, const ObjectKey& key) {
  switch (cause) {
    case EEXIST: return already_exists("{} exists already", key.text());
    case EISDIR:
    case ENOTDIR:
      return unprocessable("Cannot write {}: in the built-in store, one name cannot be both a file and a folder",
                           key.text());
    default: return unavailable("Cannot write {}: {}", key.text(), std::generic_category().message(cause));
  }
}

}  // namespace

Result<void> ObjectTree::publish(PendingFile& draft, const ObjectKey& key, IfExists if_exists) {
  const auto move = [&](const std::filesystem::path& path) {
    return draft.move_to(path, if_exists == IfExists::replace);
  };
  return add(key, move, nullptr);
}

Result<void> ObjectTree::create(const ObjectKey& key, std::string_view data) {
  Descriptor file;
  const auto open = [&](const std::filesystem::path& path) {
    file = Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
    return file ? 0 : errno;
  };
  return add(key, open, [&] {
    Result<void> written = write_all(file, data, key.text());
    if (written && ::fsync(file.get()) != 0) written = file_failure("sync", key.text());
    if (!written) remove({&key, 1});
    return written;
  });
}

Result<void> ObjectTree::add(const ObjectKey& key, const std::function<int(const std::filesystem::path&)>& enter,
                             const std::function<Result<void>()>& fill) {
  if (key.is_marker()) return bad_request("The key {} ends in a slash, so it names a folder", key.text());
  const std::string place = key.path();
  const std::filesystem::path path = root_ / place;
  const std::string_view folder = folder_of(place);
  int cause = 0;
  std::uint64_t prunings = 0;
  {
    const std::shared_lock lock(shape_);
    prunings = prunings_;
    cause = enter(path);
    if (cause == ENOENT) {
      cause = make_folders(folder);
      if (cause == 0) cause = enter(path);
    }
  }
  if (cause != 0) return write_failure(cause == EEXIST && is_folder(path) ? EISDIR : cause, key);
  if (fill) CARBON_TRY(fill());
  CARBON_TRY(sync_nearest(folder));
  return settle(folder, prunings);
}

Result<void> ObjectTree::make_folder(const ObjectKey& marker, IfExists if_exists) {
  const std::string place = marker.path();
  const std::filesystem::path path = root_ / place;
  std::uint64_t prunings = 0;
  {
    const std::shared_lock lock(shape_);
    prunings = prunings_;
    int cause = make_folders(parent_of(place));
    if (cause == 0 && ::mkdir(path.c_str(), 0777) != 0) cause = errno;
    if (cause == EEXIST && !is_folder(path)) cause = ENOTDIR;
    if (cause != 0 && (cause != EEXIST || if_exists == IfExists::fail)) return write_failure(cause, marker);
  }
  return settle(place, prunings);
}

std::vector<Result<void>> ObjectTree::remove(std::span<const ObjectKey> keys) {
  std::vector<Result<void>> outcomes(keys.size());
  std::map<std::string, std::vector<std::size_t>> by_folder;
  const RetainedFiles retained(root_);
  const bool retains = retained.is_wanted();
  if (!retains) retained.clear();  // in case a backup has died
  for (std::size_t i = 0; i < keys.size(); ++i) {
    const std::string place = keys[i].path();
    const std::filesystem::path path = root_ / place;
    if (retains && !keys[i].is_marker()) retained.add(keys[i], path);
    if (keys[i].is_marker() || ::unlink(path.c_str()) == 0 || errno == ENOENT) {
      // A file that is gone may have been unlinked just now by another caller, who has not synced yet.
      by_folder[std::string(folder_of(place))].push_back(i);
    } else if (errno != ENOTDIR && errno != EISDIR) {
      outcomes[i] = file_failure("remove", keys[i].text());
    }
  }
  for (const auto& [folder, members] : by_folder) {
    const Result<void> synced = sync_nearest(prune(folder));
    for (const std::size_t i : members) outcomes[i] = synced;
  }
  return outcomes;
}

/// Gives 0 or the `errno`. A file in the last folder's place is noticed by whoever then uses the folder.
int ObjectTree::make_folders(std::string_view folder) const {
  for (std::size_t end = folder.find('/'); end != std::string_view::npos; end = folder.find('/', end + 1)) {
    const std::filesystem::path path = root_ / folder.substr(0, end);
    if (::mkdir(path.c_str(), 0777) != 0 && errno != EEXIST) return errno;
  }
  return 0;
}

/// Makes the way from the root to `folder` durable. `prunings_before` is from a moment at which the folder existed.
Result<void> ObjectTree::settle(std::string_view folder, std::uint64_t prunings_before) {
  std::vector<std::string_view> unsettled;
  std::unique_lock lock(settled_mutex_);
  for (; !folder.empty() && !settled_.contains(folder); folder = parent_of(folder)) unsettled.push_back(folder);
  if (unsettled.empty()) return {};
  lock.unlock();

  for (const std::string_view each : unsettled) CARBON_TRY(sync_nearest(parent_of(each)));

  lock.lock();
  // After a pruning, the folder may be gone, or be a newer one than was synced.
  if (prunings_ != prunings_before) return {};
  if (settled_.size() >= max_settled_folders) settled_.clear();
  for (const std::string_view each : unsettled) settled_.emplace(each);
  return {};
}

/// Removes `folder` and its parents while they are empty. Gives the first that is left.
std::string_view ObjectTree::prune(std::string_view folder) {
  const std::scoped_lock lock(shape_, settled_mutex_);
  for (; !folder.empty(); folder = parent_of(folder)) {
    const std::filesystem::path path = root_ / folder;
    if (::rmdir(path.c_str()) != 0 && errno != ENOENT) break;
    settled_.erase(std::string(folder));
    ++prunings_;
  }
  return folder;
}

/// Syncs `folder` or, if another caller has pruned it meanwhile, the parent that records this.
Result<void> ObjectTree::sync_nearest(std::string_view folder) const {
  for (; !folder.empty(); folder = parent_of(folder)) {
    Result<void> synced = sync_entries(root_ / folder, folder);
    if (!failed_with(synced, ErrorKind::not_found)) return synced;
  }
  return sync_entries(root_, "the bucket");
}

}  // namespace carbon::storage
