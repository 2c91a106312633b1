#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <vector>

#include "base/files.h"

namespace carbon::server {

inline constexpr std::string_view admin_secret_file = "admin-secret";

/// Locks `file` for as long as the descriptor is open. `guarded` is what it stands for, in the error.
Result<Descriptor> lock_out_other_servers(const std::filesystem::path& file, const std::filesystem::path& guarded);

/// A server's hold on its data folder. It keeps other servers out, and lets commands on this machine find the server.
class DataFolder {
 public:
  /// Makes the folder if need be. Fails if another server holds it.
  static Result<DataFolder> hold(const std::filesystem::path& folder);

  const std::filesystem::path& path() const { return path_; }
  /// Says where the server listens, for as long as the hold lasts.
  Result<void> announce(const std::string& url) const;

 private:
  DataFolder(std::filesystem::path folder, Descriptor lock) : path_(std::move(folder)), lock_(std::move(lock)) {}

  std::filesystem::path path_;
  Descriptor lock_;
};

struct LocalServer {
  std::string url;
  std::filesystem::path data_dir;
};

/// This user's servers that are running now; if `data_dir` is given, only the one that holds it.
std::vector<LocalServer> local_servers(const std::optional<std::string>& data_dir);

}  // namespace carbon::server
