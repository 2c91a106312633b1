#include "storage/stored_file.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <sys/xattr.h>
#include <unistd.h>

#include <array>
#include <cerrno>

#include "base/crypto.h"
#include "base/encoding.h"
#include "base/limits.h"

namespace carbon::storage {
namespace {

constexpr const char* etag_attribute = "user.carbon.etag";

/// The dash tells clients that this is not an MD5 of the content, as it does after a multipart upload.
std::string etag_from_identity(const struct stat& status) {
  const std::string identity =
      fmt::format("{} {} {} {}", status.st_ino, status.st_size, status.st_mtim.tv_sec, status.st_mtim.tv_nsec);
  return to_hex(crypto::sha256(identity).substr(0, 16)) + "-1";
}

}  // namespace

Result<StoredFile> StoredFile::open(const std::filesystem::path& path, std::string_view name) {
  Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK));
  if (!file && errno != ENOENT && errno != ENOTDIR && errno != ELOOP) return file_failure("read", name);
  struct stat status{};
  if (file && ::fstat(file.get(), &status) != 0) return file_failure("read", name);
  const bool marker = !path.has_filename();
  if (!file || (!marker && !S_ISREG(status.st_mode))) return not_found("There is no file {}", name);

  ObjectInfo info{.modified_ms = (status.st_mtim.tv_sec * 1000) + (status.st_mtim.tv_nsec / 1'000'000),
                  .etag = std::string(empty_etag)};
  if (!marker) {
    std::array<char, 64> etag{};
    const ssize_t size = ::fgetxattr(file.get(), etag_attribute, etag.data(), etag.size());
    info.etag = size > 0 ? std::string(etag.data(), static_cast<std::size_t>(size)) : etag_from_identity(status);
    info.size = static_cast<std::uint64_t>(status.st_size);
  }
  return StoredFile(std::move(file), name, std::move(info));
}

Result<void> StoredFile::read(std::uint64_t offset, std::span<char> buffer) const {
  while (!buffer.empty()) {
    const ssize_t count = ::pread(file_.get(), buffer.data(), buffer.size(), static_cast<off_t>(offset));
    if (count == 0) return unavailable("Cannot read {}: it was shortened from outside Carbon", name_);
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) return file_failure("read", name_);
    offset += static_cast<std::uint64_t>(count);
    buffer = buffer.subspan(static_cast<std::size_t>(count));
  }
  return {};
}

Result<void> StoredFile::scan(const std::function<Result<void>(std::string_view piece)>& take) const {
  std::string piece;
  for (std::uint64_t offset = 0; offset < info_.size; offset += piece.size()) {
    piece.resize(std::min(info_.size - offset, 1 * mib));
    CARBON_TRY(read(offset, piece));
    CARBON_TRY(take(piece));
  }
  return {};
}

Result<std::string> record_etag(const Descriptor& file, std::string_view etag, std::string_view name) {
  if (::fsetxattr(file.get(), etag_attribute, etag.data(), etag.size(), 0) == 0) return std::string(etag);
  struct stat status{};
  if (errno != ENOTSUP || ::fstat(file.get(), &status) != 0) return file_failure("write", name);
  return etag_from_identity(status);
}

Result<void> sync_entries(const std::filesystem::path& folder, std::string_view name) {
  const Descriptor file(::open(folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!file && errno == ENOTDIR) errno = ENOENT;
  if (!file || ::fsync(file.get()) != 0) return file_failure("sync", name);
  return {};
}

}  // namespace carbon::storage
