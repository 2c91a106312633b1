#include "storage/retained_files.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <cerrno>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/log.h"

namespace carbon::storage {
namespace {

struct FolderLock {
  Descriptor folder;
  bool is_refused = false;  ///< someone else has it
};

FolderLock lock_folder(const std::filesystem::path& path, int how) {
  FolderLock lock{Descriptor(::open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC))};
  lock.is_refused = lock.folder && ::flock(lock.folder.get(), how) != 0 && errno == EWOULDBLOCK;
  return lock;
}

}  // namespace

Descriptor RetainedFiles::begin() const { return lock_folder(bucket_, LOCK_EX).folder; }

Result<StoredFile> RetainedFiles::open(const ObjectKey& key) const {
  return StoredFile::open(path_of(key), key.text());
}

bool RetainedFiles::is_wanted() const { return lock_folder(bucket_, LOCK_SH | LOCK_NB).is_refused; }

void RetainedFiles::add(const ObjectKey& key, const std::filesystem::path& file) const {
  const std::filesystem::path link = path_of(key);
  if (::link(file.c_str(), link.c_str()) == 0 || errno != ENOENT) return;
  if (make_private_folder(folder_)) std::ignore = ::link(file.c_str(), link.c_str());
}

void RetainedFiles::clear() const {
  // Held to the end, so that a backup which starts meanwhile loses nothing.
  const FolderLock lock = lock_folder(bucket_, LOCK_SH | LOCK_NB);
  if (lock.is_refused) return;
  std::error_code error;
  std::filesystem::remove_all(folder_, error);
  if (error && error != std::errc::no_such_file_or_directory)
    log::error(fmt::format("Cannot remove the files that were retained for a backup: {}", error.message()));
}

std::filesystem::path RetainedFiles::path_of(const ObjectKey& key) const {
  return folder_ / to_hex(crypto::sha256(key.text()));
}

}  // namespace carbon::storage
