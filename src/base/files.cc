#include "base/files.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstdlib>
#include <system_error>

#include "base/text.h"

namespace carbon {

Descriptor::~Descriptor() {
  if (number_ >= 0) ::close(number_);
}

Failure file_failure(std::string_view action, const std::filesystem::path& path) {
  const int cause = errno;
  return Failure(
      Error{.kind = cause == ENOENT ? ErrorKind::not_found : ErrorKind::unavailable,
            .message = fmt::format("Cannot {} {}: {}", action, path.native(), std::generic_category().message(cause))});
}

Result<std::string> read_file(const std::filesystem::path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC));
  if (!file) return file_failure("read", path);
  std::string data;
  std::array<char, 16384> buffer{};
  while (true) {
    const ssize_t count = ::read(file.get(), buffer.data(), buffer.size());
    if (count == 0) return data;
    if (count > 0) {
      data.append(buffer.data(), static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return file_failure("read", path);
    }
  }
}

Result<std::string> read_text_file(const std::filesystem::path& path) {
  CARBON_ASSIGN(const std::string bytes, read_file(path));
  if (!is_utf8(bytes)) return bad_request("{} is not UTF-8 text; save it as UTF-8", path.native());
  if (bytes.contains('\0'))
    return bad_request("{} is not UTF-8 text: it has a NUL byte; save it as UTF-8", path.native());
  return std::string(without_bom(bytes));
}

Result<void> write_all(const Descriptor& file, std::string_view data, const std::filesystem::path& path) {
  while (!data.empty()) {
    const ssize_t count = ::write(file.get(), data.data(), data.size());
    if (count >= 0) {
      data.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      return file_failure("write", path);
    }
  }
  return {};
}

Result<void> sync_folder(const std::filesystem::path& folder) {
  const Descriptor file(::open(folder.empty() ? "." : folder.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!file || ::fsync(file.get()) != 0) return file_failure("sync", folder);
  return {};
}

Result<void> make_private_folder(const std::filesystem::path& folder) {
  std::error_code error;
  if (std::filesystem::create_directories(folder, error)) {
    std::filesystem::permissions(folder, std::filesystem::perms::owner_all, error);
    if (!error) return sync_folder(folder / "..");
  }
  if (error) return unavailable("Cannot make the folder {}: {}", folder.native(), error.message());
  return {};
}

Result<void> write_private_file(const std::filesystem::path& path, std::string_view data) {
  std::string draft = path.native() + ".XXXXXX";
  const Descriptor file(::mkostemp(draft.data(), O_CLOEXEC));
  if (!file) return file_failure("write", path);
  Result<void> written = write_all(file, data, path);
  if (written && (::fsync(file.get()) != 0 || ::rename(draft.c_str(), path.c_str()) != 0)) {
    written = file_failure("write", path);
  }
  if (written) return sync_folder(path.parent_path());
  ::unlink(draft.c_str());
  return written;
}

}  // namespace carbon
