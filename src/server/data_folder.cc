#include "server/data_folder.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/crypto.h"
#include "base/encoding.h"
#include "server/places.h"

namespace carbon::server {
namespace {

namespace fs = std::filesystem;

/// Locked by the server for its whole life, and holding its URL.
constexpr std::string_view lock_file = "lock";

struct flock whole_file() { return {.l_type = F_WRLCK, .l_whence = SEEK_SET}; }

/// Only a living server counts: after it, its port could belong to anyone, who would then be sent the secret.
bool is_held(const fs::path& folder) {
  const Descriptor file(::open((folder / lock_file).c_str(), O_RDONLY | O_CLOEXEC));
  struct flock lock = whole_file();
  return file && ::fcntl(file.get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

std::vector<fs::path> links() {
  std::error_code none;
  const Result<fs::path> folder = servers_folder();
  if (!folder) return {};
  return {fs::directory_iterator(*folder, none), fs::directory_iterator()};
}

}  // namespace

Result<Descriptor> lock_out_other_servers(const fs::path& file, const fs::path& guarded) {
  Descriptor lock(::open(file.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0600));
  if (!lock) return file_failure("open", file);
  if (struct flock range = whole_file(); ::fcntl(lock.get(), F_OFD_SETLK, &range) != 0) {
    if (errno != EAGAIN && errno != EACCES) return file_failure("lock", file);
    return unavailable("Another Carbon is using {}; stop it, or choose another", guarded.native());
  }
  if (::ftruncate(lock.get(), 0) != 0) return file_failure("write", file);
  return lock;
}

Result<DataFolder> DataFolder::hold(const fs::path& folder) {
  CARBON_TRY(make_private_folder(folder));
  CARBON_ASSIGN(Descriptor lock, lock_out_other_servers(folder / lock_file, folder));
  return DataFolder(fs::canonical(folder), std::move(lock));
}

Result<void> DataFolder::announce(const std::string& url) const {
  CARBON_TRY(write_all(lock_, url, path_ / lock_file));
  // The link is a convenience, so a home that cannot be written stops nothing.
  const Result<fs::path> folder = servers_folder();
  if (!folder || !make_private_folder(*folder)) return {};
  std::error_code ignored;
  for (const fs::path& link : links()) {
    if (!is_held(link)) fs::remove(link, ignored);
  }
  fs::create_directory_symlink(path_, *folder / to_hex(crypto::sha256(path_.native()).substr(0, 8)), ignored);
  return {};
}

std::vector<LocalServer> local_servers(const std::optional<std::string>& data_dir) {
  std::vector<LocalServer> servers;
  for (const fs::path& folder : data_dir ? std::vector<fs::path>{*data_dir} : links()) {
    const std::string url = is_held(folder) ? read_file(folder / lock_file).value_or("") : "";
    if (std::error_code ignored; !url.empty()) servers.push_back({url, fs::canonical(folder, ignored)});
  }
  return servers;
}

}  // namespace carbon::server
