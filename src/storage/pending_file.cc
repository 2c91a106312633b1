#include "storage/pending_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdio>

#include "base/ids.h"
#include "base/log.h"
#include "storage/stored_file.h"

namespace carbon::storage {
namespace {

namespace fs = std::filesystem;

constexpr std::string_view draft_name = "a new file of the built-in store";

Result<void> check_disk(const fs::path& path, std::uint64_t wanted_bytes, std::uint64_t reserved_bytes) {
  if (reserved_bytes == 0) return {};
  struct statvfs disk{};
  if (::statvfs(path.c_str(), &disk) != 0) return file_failure("write", draft_name);
  const std::uint64_t free_bytes = disk.f_bavail * disk.f_frsize;
  if (free_bytes >= reserved_bytes && free_bytes - reserved_bytes >= wanted_bytes) return {};
  return too_large(
      "The built-in store's disk is nearly full, and reserved_disk_bytes keeps {} bytes from this write. "
      "Delete data or add space",
      reserved_bytes);
}

void remove_or_log(const fs::path& path) {
  std::error_code error;
  fs::remove_all(path, error);
  if (error && error != std::errc::no_such_file_or_directory) {
    log::error(fmt::format("Cannot remove {}: {}", path.native(), error.message()));
  }
}

}  // namespace

PendingFile::~PendingFile() {
  if (file_) ::unlink(path_.c_str());
}

Result<void> PendingFile::append(std::string_view data) {
  CARBON_TRY(check_disk(path_, data.size(), reserved_bytes_));
  CARBON_TRY(write_all(file_, data, draft_name));
  mark_used(path_, *clock_);
  return {};
}

Result<std::string> PendingFile::seal(std::string_view etag) {
  CARBON_ASSIGN(std::string recorded, record_etag(file_, etag, draft_name));
  if (::fsync(file_.get()) != 0) return file_failure("sync", draft_name);
  return recorded;
}

int PendingFile::move_to(const fs::path& target, bool replace) {
  if (::renameat2(AT_FDCWD, path_.c_str(), AT_FDCWD, target.c_str(), replace ? 0 : RENAME_NOREPLACE) != 0) return errno;
  file_ = Descriptor();
  return 0;
}

Result<PendingFile> PendingFiles::begin() const {
  CARBON_TRY(check_room());
  fs::path path = folder_ / Uuid::random().hex();
  Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666));
  if (!file) return unavailable("{}", file_failure("write", draft_name).error().message);
  mark_used(path, clock_);
  return PendingFile(std::move(path), std::move(file), reserved_disk_bytes_, clock_);
}

Result<void> PendingFiles::check_room(std::uint64_t bytes, Reserve reserve) const {
  return check_disk(folder_, bytes, reserved_disk_bytes_ / (reserve == Reserve::keep ? 1 : 2));
}

Result<void> PendingFiles::discard(const fs::path& folder, std::string_view name) const {
  const fs::path hidden = folder_ / Uuid::random().hex();
  if (::rename(folder.c_str(), hidden.c_str()) != 0) return file_failure("remove", name);
  remove_or_log(hidden);
  return {};
}

void PendingFiles::expire() const {
  for (const fs::path& path : idle_entries(folder_, clock_.now_ms() - max_idle_ms)) remove_or_log(path);
}

void mark_used(const fs::path& path, const Clock& clock) {
  const std::int64_t now_ms = clock.now_ms();
  const timespec now{.tv_sec = now_ms / 1000, .tv_nsec = now_ms % 1000 * 1'000'000};
  // If this fails, the time that the file system set serves as well.
  ::utimensat(AT_FDCWD, path.c_str(), std::array{now, now}.data(), 0);
}

std::vector<fs::path> idle_entries(const fs::path& folder, std::int64_t time_ms) {
  std::vector<fs::path> idle;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error)) {
    struct stat status{};
    if (::lstat(entry->path().c_str(), &status) == 0 && status.st_mtim.tv_sec < time_ms / 1000) {
      idle.push_back(entry->path());
    }
  }
  if (error) log::error(fmt::format("Cannot list {}: {}", folder.native(), error.message()));
  return idle;
}

}  // namespace carbon::storage
